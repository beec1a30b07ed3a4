package login

import (
	"os"
	"strconv"
	"strings"
)

// Label is the LaunchAgent's name. It does not follow the bundle id, so that every build finds the same file.
const Label = "local.agent-reaper.login"

// Domain is launchd's name for the user's graphical session.
func Domain() string { return "gui/" + strconv.Itoa(os.Getuid()) }

func launchAgent(executable string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ` + mark + ` -->
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>` + Label + `</string>
	<key>ProgramArguments</key>
	<array>
		<string>` + strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(executable) + `</string>
	</array>
	<key>RunAtLoad</key>
	<true/>
	<key>LimitLoadToSessionType</key>
	<string>Aqua</string>
	<key>ProcessType</key>
	<string>Interactive</string>
	<key>AbandonProcessGroup</key>
	<true/>
</dict>
</plist>
`
}

// listedAsDisabled reads the output of `launchctl print-disabled`, whose lines are `"label" => disabled`, or `=> true`
// on older systems.
func listedAsDisabled(listing, label string) bool {
	for line := range strings.Lines(listing) {
		if state, found := strings.CutPrefix(strings.TrimSpace(line), `"`+label+`" => `); found {
			return state == "disabled" || state == "true"
		}
	}
	return false
}
