package stage

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"

	"agentreaper/test/stage/script"
)

// Isolate is InNamespace for a program that is no test: it runs the program again in new PID and mount namespaces, and
// exits as that run does. It returns nil in that run, and an error where the system forbids namespaces.
func Isolate() error {
	if inNamespace() {
		return nil
	}
	actor, actorErr := builds["actor"]()
	self, selfErr := os.Executable()
	if err := errors.Join(actorErr, selfErr); err != nil {
		return err
	}
	// The namespace ends with the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	inside := func(command ...string) *exec.Cmd {
		cmd := exec.Command(actor, append([]string{script.Init}, command...)...)
		cmd.Env, cmd.SysProcAttr = append(os.Environ(), namespaceVariable+"=1"), newNamespaces()
		return cmd
	}
	if output, err := inside("/bin/sh", "-c", ":").CombinedOutput(); err != nil {
		return fmt.Errorf("this system forbids new PID and mount namespaces: %w %s", err, output)
	}
	again := inside(append([]string{self}, os.Args[1:]...)...)
	again.Stdin, again.Stdout, again.Stderr = os.Stdin, os.Stdout, os.Stderr
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C reaches that run too, which then has to be cleared up
	err := again.Run()
	if again.ProcessState == nil {
		return err
	}
	os.Exit(again.ProcessState.ExitCode())
	return nil
}
