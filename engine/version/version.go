// Package version says which release this program is.
package version

// Number and Commit are set by the Makefile, from git.
var (
	Number = "dev"
	Commit = "unknown"
)

// String is the version as it is printed: "1.2.0 (3f1c9a7)".
func String() string { return Number + " (" + Commit + ")" }
