package typed

import (
	"path"
	"slices"
	"strings"

	"agentreaper/engine/proc"
)

// firstFolder returns the folder in which a process was started, which it may have left since.
func firstFolder(p *proc.Process) (folder string, sure bool) {
	asked := askedFolder(p.Args)
	if start, moved := strings.CutSuffix(p.Cwd, "/"+path.Clean(asked)); moved {
		return path.Join("/", start), true
	}
	// PWD keeps the links on a path, so one with the same last name is taken for the same folder.
	if !path.IsAbs(p.StartedIn) || path.Base(p.StartedIn) == path.Base(p.Cwd) {
		return p.Cwd, true
	}
	// Without a sign that it moved by itself, its parent may have started it elsewhere and left PWD as it was.
	return p.StartedIn, asked != "" || len(p.Args) > 1 && IsPOSIXShell(p.Args[0])
}

// folderFlags make the programs that have them change folder.
var folderFlags = []string{"-C", "--directory", "--chdir", "--cwd", "--dir"}

// askedFolder returns the folder that a command line tells its program to work in, or "".
func askedFolder(args []string) string {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(folderFlags, flag):
		case joined:
			return value
		case i+1 < len(args):
			return args[i+1]
		}
	}
	return ""
}
