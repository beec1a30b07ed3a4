package scan

import "bytes"

// valueLimit is the longest value that can be a marker's.
const valueLimit = 4096

// pickVariables returns the wanted variables from NUL-separated strings. The environment counts as hidden if it has no
// PATH or HOME: then the process has written its title over it, or was given none.
func pickVariables(data []byte, wanted func(name []byte) bool) (picked map[string]string, hidden bool) {
	hidden = true
	for entry := range bytes.SplitSeq(data, []byte{0}) {
		name, value, ok := bytes.Cut(entry, []byte{'='})
		if !ok {
			continue
		}
		if string(name) == "PATH" || string(name) == "HOME" {
			hidden = false
		}
		if len(value) <= valueLimit && wanted(name) {
			if picked == nil {
				picked = map[string]string{}
			}
			picked[string(name)] = string(value)
		}
	}
	return picked, hidden
}

// startedIn returns PWD. It is kept apart from the markers, because having any of those says something of a process.
func startedIn(data []byte) string {
	for entry := range bytes.SplitSeq(data, []byte{0}) {
		if value, found := bytes.CutPrefix(entry, []byte("PWD=")); found && len(value) <= valueLimit {
			return string(value)
		}
	}
	return ""
}
