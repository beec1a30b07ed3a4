// Package script is what package stage and the actor program say to each other, through files in a world's folder.
package script

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agentreaper/engine/proc"
)

// Variable holds the path of an actor's script, which leaves its arguments free to be any program's.
const Variable = "STAGE_SCRIPT"

// The first arguments of the actor program when it has no script.
const (
	Become = "become" // SCRIPT: turn into the program that the script describes
	Keep   = "keep"   // FOLDER ADOPT: start a world's actors, and end them all when stdin closes
	Init   = "init"   // COMMAND...: be PID 1 of a new namespace
)

// Stdio and Role are described in package stage.
type (
	Stdio uint8
	Role  uint8
)

// The values of Stdio.
const (
	Inherit Stdio = iota
	Null
	Sockets
	Pipes
	Output
	Pty
)

// The values of Role.
const (
	Idle Role = iota
	Spin
	Churn
	Write
	Fork
	Wrap
	Follow
	Leave
	Real
	Cheap
	Grow
	Turns
)

// AnyPort is the address of a TCP listener on loopback whose port the system chooses.
const AnyPort = "127.0.0.1:0"

// Script is one process's part. Other scripts are named by their paths.
type Script struct {
	Path string

	Exe, Dir    string
	Args        []string
	BaseEnv     []string // replaces the inherited environment, if there is one
	Env, Files  map[string]string
	Stdio       Stdio
	Log         string
	Setsid      bool
	Role        Role
	IgnoresTerm bool
	Listen      string
	ClientOf    string
	Holds       string
	MemoryMB    int
	Children    []string
}

// Report is what an actor says once it has its final shape, or has failed to take it.
type Report struct {
	ID      proc.ID
	Address string
	Error   string
}

// Load reads the script at path.
func Load(path string) (Script, error) {
	var s Script
	err := read(path, &s)
	return s, err
}

// Save writes the script to its path.
func (s Script) Save() error { return write(s.Path, s) }

// World is the folder of the world that the script belongs to.
func (s Script) World() string { return filepath.Dir(filepath.Dir(s.Path)) }

// Folder is where a world keeps its scripts.
func Folder(world string) string { return filepath.Join(world, "scripts") }

// Send publishes the report on the script at path.
func (r Report) Send(path string) error { return write(path+".report", r) }

// ReportOn returns the report on the script at path, if there is one yet.
func ReportOn(path string) (Report, bool) {
	var r Report
	err := read(path+".report", &r)
	return r, err == nil
}

func read[V Script | Report](path string, into *V) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(into)
}

// write leaves no moment at which a reader finds half a file. JSON would mend names that are not UTF-8.
func write[V Script | Report](path string, value V) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data.Bytes(), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// ProcessList is the file that lists every process started in a world.
func ProcessList(world string) string { return filepath.Join(world, "processes") }

// Enrol adds a process to the list. If it fails the world is closing, and nobody else will end that process.
func Enrol(world string, id proc.ID) error {
	list, err := os.OpenFile(ProcessList(world), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(list, id.PID, id.Start)
	// The keeper moves the list away before it reads it, so a list that is still in place has not been read yet.
	_, moved := os.Stat(ProcessList(world))
	return errors.Join(err, list.Close(), moved)
}

// ReadProcessList returns the processes that a list holds.
func ReadProcessList(path string) ([]proc.ID, error) {
	data, err := os.ReadFile(path)
	var ids []proc.ID
	for line := range strings.Lines(string(data)) {
		var id proc.ID
		if _, err := fmt.Sscan(line, &id.PID, &id.Start); err == nil {
			ids = append(ids, id)
		}
	}
	return ids, err
}
