package mask

import "strings"

// Pattern hides the secrets in the source of a regular expression that is matched against command lines. A pattern
// that holds none comes back as it is.
func Pattern(source string) string {
	plain := strings.NewReplacer(`(^|[\s/"'])`, "", `($|[\s/"'])`, "", `\s+`, " ", `\s`, " ", `\`, "").Replace(source)
	if masked := Text(plain); masked != plain {
		return masked
	}
	return source
}
