// Package agents holds all that is known of each AI coding agent, in one file for each: the names that it runs under,
// the variables that it sets, its modes, the shell of its commands, its records and its hooks. No other package names an agent.
package agents

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Agent is all that is known of one type of agent. Only Type, Title and Programs are needed.
type Agent struct {
	// Type names it in JSON and on the command line, and Title is its name as its makers write it.
	Type, Title string

	// Programs are its lines of the catalogue, under the headings and in the form of catalog/programs.txt.
	Programs string
	// InstalledIn are pieces of the paths that its own installers use. They tell it from a program with the same name.
	InstalledIn []string
	// Editors have the agent built in. Each is the first word of a process's name or, with slashes, a piece of its path.
	Editors []string

	// Markers are the variables that it sets for what it starts.
	Markers []Marker
	// Imitates is the type of another agent whose markers it also sets.
	Imitates string

	// OneTurn are the arguments with which it runs one turn and exits. If there are none, its modes are not known.
	OneTurn []string
	// OpensWithPrompt says that a prompt on its command line still opens its interactive screen.
	OpensWithPrompt bool
	// Screens are the subcommands that open that screen too.
	Screens []string
	// WithoutDaemon is the argument with which it does its own work, and leaves none to a daemon.
	WithoutDaemon string

	// CommandsLeadSessions says that it starts each command in a session of its own, so that its other children are servers.
	CommandsLeadSessions bool
	// RunsPlugins says that plugins run in its own process, so that a job of theirs looks like one of its servers.
	RunsPlugins bool
	// ToolCommand recognises the script that it gives a shell for each command, and returns the command.
	ToolCommand func(script, lastArgument string) (command string, ok bool)
	// RunOfOutput returns the session that a file holds the output of a command for, or "".
	RunOfOutput func(path string) string
	// TaskOutput is the pattern of those files, below a temporary folder. UID stands for the user's number, and the first
	// star for the ProjectName of the folder that it works in.
	TaskOutput  string
	ProjectName func(folder string) string

	// Folder holds its records, below the home folder, unless the variable FolderVariable names another.
	Folder, FolderVariable string
	// ReadRecord returns what a running copy says of itself, or nil if it says nothing. disk is the whole file system.
	ReadRecord func(disk fs.FS, p Process) (*Record, error)
	// StateFolder, below Folder, holds a file PID.json with the state of each running copy.
	StateFolder string
	// Handover looks at the records of sessions that have ended. It returns them with the sessions that they had
	// taken over, and whether another process will carry their work on.
	Handover func(disk fs.FS, folder string, runs []string) (all []string, carriedOn bool)

	// Animates says that it redraws its terminal throughout a turn, and not at its prompt. Its CPU and its commands
	// then add only doubt: opencode uses CPU while idle, and every agent leaves commands running between turns.
	Animates bool
	// ShowsStateInTitle says that its terminal's title tells when it needs the user.
	ShowsStateInTitle bool
	// StopJob is the command that, followed by a job's id, ends a background session so that it is not restarted.
	StopJob string
	// Resume is the command that, in its project, takes a conversation up again. ResumeRun does so for the session
	// whose id follows it.
	Resume, ResumeRun string

	// Hooks is nil if `reap connect` cannot connect it.
	Hooks *Hooks
}

var builtIn []*Agent

// add puts an agent on the built-in list. Each agent's file calls it once.
func add(agent Agent) *Agent {
	builtIn = append(builtIn, &agent)
	slices.SortFunc(builtIn, func(a, b *Agent) int { return strings.Compare(a.Type, b.Type) })
	return &agent
}

// All lists the built-in agents, in the order of their types.
func All() []*Agent { return builtIn }

// Types lists the built-in types of agent.
func Types() (types []string) {
	for _, agent := range builtIn {
		types = append(types, agent.Type)
	}
	return types
}

// Of returns what is known of a type of agent. Of one that the user has added, that is only its name.
func Of(agentType string) *Agent {
	if i := slices.IndexFunc(builtIn, func(a *Agent) bool { return a.Type == agentType }); i >= 0 {
		return builtIn[i]
	}
	return &Agent{Type: agentType, Title: agentType}
}

// Title is the name to show for a type of agent.
func Title(agentType string) string { return Of(agentType).Title }

// RunsOneTurn reports whether the agent exits after one turn when it is given these arguments.
func (a *Agent) RunsOneTurn(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		if strings.HasPrefix(arg, "--") {
			arg, _, _ = strings.Cut(arg, "=")
		}
		return slices.ContainsFunc(a.OneTurn, func(flag string) bool { return flag == arg || isInCluster(flag, arg) })
	})
}

// isInCluster reports whether a flag of one letter is among several that are written together, as -p is in -cp.
func isInCluster(flag, arg string) bool {
	const longest = len("-abcd")
	isCluster := len(arg) > 2 && len(arg) <= longest && arg[0] == '-' && arg[1] != '-'
	return isCluster && len(flag) == 2 && flag[0] == '-' && strings.Contains(arg, flag[1:])
}

// IsInteractive reports whether the agent is sure to wait for a person to type when it is given these arguments.
func (a *Agent) IsInteractive(args []string) bool {
	if len(a.OneTurn) == 0 {
		return len(args) == 0
	}
	if a.RunsOneTurn(args) {
		return false
	}
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg, "-"):
		case slices.Contains(a.Screens, arg):
			return true
		case !a.OpensWithPrompt:
			return false
		case i == 0 || !strings.HasPrefix(args[i-1], "-"):
			// One word may be a subcommand of a later version, which could be anything.
			return strings.ContainsAny(arg, " /.")
		}
	}
	return true
}

// UsesDaemon reports whether a daemon of its type may be working for it. One that records its state is its own worker.
func (a *Agent) UsesDaemon(args []string) bool {
	return a.StateFolder == "" && (a.WithoutDaemon == "" || !slices.Contains(args, a.WithoutDaemon))
}

// StateFile is the file with the state of a running copy, which a clean exit removes. It is empty if there is none.
func (a *Agent) StateFile(home string, env map[string]string, pid int) string {
	if a.StateFolder == "" {
		return ""
	}
	return path.Join(a.FolderFor(home, env), a.StateFolder, strconv.Itoa(pid)+".json")
}

// IsEditor reports whether a process with this kernel name and executable is an editor that has the agent built in.
func (a *Agent) IsEditor(name, exe string) bool {
	word, _, _ := strings.Cut(name, " ")
	return slices.ContainsFunc(a.Editors, func(editor string) bool {
		return strings.EqualFold(editor, word) || strings.Contains(editor, "/") && strings.Contains(exe, editor)
	})
}

// ToolCommand recognises the script that any agent puts around a command, and returns that agent's type and the
// command. For any other script it returns no type, and the script.
func ToolCommand(script, lastArgument string) (agentType, command string) {
	for _, agent := range builtIn {
		if agent.ToolCommand == nil {
			continue
		}
		if command, ok := agent.ToolCommand(script, lastArgument); ok {
			return agent.Type, command
		}
	}
	return "", script
}
