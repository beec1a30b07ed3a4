package main

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/scan"
	"agentreaper/test/stage/script"
)

// takeTurns works as an agent does. It draws five times a second, runs a command of 2 s every 5 s, and rests for the
// last 2 s of every 30.
func takeTurns(s script.Script) error {
	const tick, commandTicks, busyTicks, turnTicks = 200 * time.Millisecond, 25, 140, 150
	frame := bytes.Repeat([]byte("."), 400)
	// Each copy starts at another point of its turn.
	for n := os.Getpid() * 37 % turnTicks; ; n = (n + 1) % turnTicks {
		time.Sleep(tick)
		var err error
		switch {
		case n == 0:
			err = recordStatus(s.Files, "busy")
		case n == busyTicks:
			err = recordStatus(s.Files, "idle")
		case n < busyTicks && n%commandTicks == 1:
			command := exec.Command("sh", "-c", "sleep 2; true")
			command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			if err = command.Start(); err == nil {
				go func() { _ = command.Wait() }() // it may have been collected already
			}
		}
		if err != nil {
			return err
		}
		if n < busyTicks {
			_, _ = os.Stdout.Write(frame) // it outlives its terminal
		}
	}
}

// recordStatus rewrites those of an agent's files that hold a status.
func recordStatus(files map[string]string, status string) error {
	field := regexp.MustCompile(`"status": ?"\w+"`)
	changed := map[string]string{}
	for path, text := range files {
		if field.MatchString(text) {
			text = field.ReplaceAllString(text, `"status":"`+status+`"`)
			changed[path] = strings.TrimSuffix(strings.TrimSpace(text), "}") + `,"statusUpdatedAt":` + strconv.FormatInt(time.Now().UnixMilli(), 10) + "}"
		}
	}
	self, err := scan.Lookup(os.Getpid())
	if err != nil {
		return err
	}
	return writeFiles(changed, self)
}
