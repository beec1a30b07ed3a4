package stage

import "errors"

// Isolate would run the program again in a PID namespace.
func Isolate() error { return errors.New("macOS has no PID namespaces") }
