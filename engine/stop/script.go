package stop

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// longestScript is the most that is read of a script.
const longestScript = 1 << 20

// scriptOf reads the commands that a shell runs, as far as they can be had.
func scriptOf(p *proc.Process) *shellScript {
	s, at := newShellScript(p.Cwd), 1
	s.zsh = strings.HasPrefix(filepath.Base(scan.Executable(p.PID)), "zsh") || p.Name == "zsh"
	s.noteOptions(p.Args)
	for ; at < len(p.Args) && strings.IndexAny(p.Args[at], "-+") == 0; at++ {
		if flag := p.Args[at]; !strings.HasPrefix(flag, "--") && strings.HasSuffix(strings.ToLower(flag), "o") {
			at++ // the name of an option, as in -euo pipefail
		}
	}
	switch {
	case at >= len(p.Args):
	case p.Program.Shell:
		s.add(p.Args[at])
	default:
		file := scriptPath(p, p.Args[at])
		s.folders = append(s.folders, filepath.Dir(file))
		s.addFile(file)
	}
	return s
}

// scriptPath prefers the file that the shell holds open, since a script may have left the folder that it was started in.
func scriptPath(p *proc.Process, given string) string {
	if filepath.IsAbs(given) {
		return given
	}
	for _, file := range p.Files {
		if file.Kind == proc.Regular && !file.Writes && filepath.Base(file.Path) == filepath.Base(given) {
			return file.Path
		}
	}
	return filepath.Join(p.Cwd, given)
}

// addFile reports whether the file could be read.
func (s *shellScript) addFile(file string) bool {
	text := textOf(file)
	if text != nil {
		s.add(string(text))
	}
	return text != nil
}

// textOf returns nil for a file that cannot be read, or only with the user's consent.
func textOf(file string) []byte {
	if needsConsent(file) {
		return nil
	}
	text, err := scan.WithTimeout(file, readScript)
	if err != nil {
		return nil
	}
	return text
}

// addSourced goes by the fixed end of a file's name, since its start is mostly the script's own folder or the user's home.
func (s *shellScript) addSourced(word *syntax.Word) {
	name, whole := fixedEnd(word)
	home, _ := os.UserHomeDir() // without one, the file may not be found
	folders := s.folders
	switch {
	case whole && filepath.IsAbs(name):
		folders = []string{"/"}
	case whole && strings.HasPrefix(name, "~/"):
		name, folders = name[1:], []string{home}
	case !whole:
		folders = append([]string{home}, folders...)
	}
	found, absent := false, whole && !slices.Contains(folders, "")
	for _, folder := range folders {
		found = s.addFile(filepath.Join(folder, name)) || found
		absent = absent && isAbsent(filepath.Join(folder, name))
	}
	// A file that the script does not test for was there when it was sourced, or is on the PATH.
	if absent && s.tested[spell(word.Parts)] {
		s.missing = true
	} else if !found {
		s.incomplete = true
	}
}

func isAbsent(file string) bool {
	if needsConsent(file) {
		return false
	}
	_, err := scan.WithTimeout(file, os.Stat)
	return errors.Is(err, fs.ErrNotExist)
}

func needsConsent(file string) bool {
	home, _ := os.UserHomeDir() // without one, only other volumes are avoided
	return runtime.GOOS == "darwin" && slices.ContainsFunc(proc.ConsentFolders(home), func(folder string) bool { return proc.IsUnder(file, folder) })
}

func readScript(path string) ([]byte, error) {
	// Reading a named pipe would take its data away, and opening one could wait for ever.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, longestScript))
}
