package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

// jsonFormat is the "format" field of every JSON document. It changes only if a field is removed or changes meaning.
const jsonFormat = 1

// jsonFlag gives cmd the --json flag.
func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

// printJSON adds document to the page, on one line.
func printJSON[T any](out *page, document T) error {
	encoded, err := json.Marshal(document)
	if err != nil {
		return err
	}
	// JSON allows DEL, the C1 controls and direction overrides unescaped, and a terminal would act on them.
	var line strings.Builder
	for _, r := range string(encoded) {
		if r >= unicode.MaxASCII && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	out.Add(line.String())
	annotate(out.cmd, printedJSON)
	return nil
}
