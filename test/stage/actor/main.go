// Actor stands in for any program in a staged scene. Package stage builds it, links it under other names and starts it.
package main

import (
	"errors"
	"fmt"
	"os"

	"agentreaper/test/stage/script"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "actor:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	path := os.Getenv(script.Variable)
	// What a real program in the scene starts must not take this script for its own.
	_ = os.Unsetenv(script.Variable)
	switch {
	case path != "":
		return withScript(path, play)
	case len(args) == 2 && args[0] == script.Become:
		return withScript(args[1], become)
	case len(args) == 3 && args[0] == script.Keep:
		return keep(args[1], args[2] == "true")
	case len(args) > 1 && args[0] == script.Init:
		return leadNamespace(args[1:])
	}
	return errors.New("only package stage starts this program")
}

// withScript reports a failure to whoever waits for the script, since an actor's stderr may lead nowhere.
func withScript(path string, do func(script.Script) error) error {
	s, err := script.Load(path)
	if err == nil {
		err = do(s)
	}
	if err != nil {
		return errors.Join(err, script.Report{Error: err.Error()}.Send(path))
	}
	return nil
}
