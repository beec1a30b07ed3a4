package catalog

import (
	"path"
	"slices"
	"strings"
)

// Container is the kind of a container whose client has died. No process has it.
const Container Kind = "container"

// EngineVariables tell a container's client which engine to use.
var EngineVariables = []string{"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "CONTAINER_HOST"}

// Client is what the command line of docker or podman asks for. It may hold secrets: never show or store it.
type Client struct {
	Podman bool
	// Host, Context and Config are the flags that choose the engine. Podman's connection and root count as a Context.
	Host, Context, Config string
	// Command is such as "run", "compose up" or "system service", and Rest all that follows it.
	Command string
	Rest    []string
	// Run is set for a `run` that stays attached to its container.
	Run *Run
}

// Run is the container that a `run` asks for.
type Run struct {
	Image, Name string
	Cmd         []string
	// Env and Labels are those that the command line gives a value.
	Env, Labels                   map[string]string
	Interactive, Terminal, Remove bool
	// PassesSignals says that a signal to the client goes on to the container.
	PassesSignals bool
}

// The flags that take no value. All others take one, so an unknown one that does not only spoils the match with a container.
const (
	globalSwitches = " -D --debug --tls --tlsverify -r --remote --syslog --noout --transient-store --compatibility --dry-run --all-resources "
	runSwitches    = " -d --detach -i --interactive -t --tty -P --publish-all -q --quiet --rm --init --privileged --read-only --sig-proxy" +
		" --no-healthcheck --oom-kill-disable --disable-content-trust --use-api-socket --env-host --http-proxy --no-hosts --no-hostname" +
		" --passwd --read-only-tmpfs --replace --rmi --rootfs --tls-verify --unsetenv-all "
)

// IsClientName reports whether a process with this short name may be a container's client.
func IsClientName(name string) bool {
	switch name {
	case "docker", "com.docker.cli", "docker-compose", "podman", "podman-remote":
		return true
	default:
		return false
	}
}

// IsEngineName reports whether a process with this short name is a Docker Engine, or a virtual machine that may hold an engine.
func IsEngineName(name string) bool {
	// The kernel cuts names short.
	beginnings := [...]string{"com.docker.virt", "com.docker.krun", "com.docker.hype", "com.apple.Virtu", "qemu-system", "OrbStack Helper"}
	return name == "dockerd" || name == "vfkit" || name == "krunkit" ||
		slices.ContainsFunc(beginnings[:], func(beginning string) bool { return strings.HasPrefix(name, beginning) })
}

// ClientOf reads the command line of a process whose name IsClientName.
func ClientOf(args []string) Client {
	if len(args) == 0 {
		return Client{}
	}
	program := path.Base(args[0])
	c := Client{Podman: strings.HasPrefix(program, "podman")}
	rest := eachFlag(args[1:], globalSwitches, func(flag, value string) {
		switch flag {
		case "-H", "--host", "--url":
			c.Host = value
		case "-c", "--context", "--connection", "--root":
			c.Context = value
		case "--config":
			c.Config = value
		}
	})
	if len(rest) > 0 && rest[0] == "container" {
		rest = rest[1:]
	}
	if len(rest) > 0 && (rest[0] == "compose" || rest[0] == "system") {
		c.Command, rest = rest[0]+" ", eachFlag(rest[1:], globalSwitches, func(string, string) {})
	} else if program == "docker-compose" {
		c.Command = "compose "
	}
	if len(rest) > 0 {
		c.Command, c.Rest = c.Command+rest[0], rest[1:]
	}
	if c.Command == "run" {
		c.Run = runOf(c.Rest)
	}
	return c
}

// HoldsContainers reports whether containers run under the client, and could outlive it.
func (c Client) HoldsContainers() bool {
	return c.Run != nil || c.Command == "start" || c.Command == "compose up" || c.Command == "compose run"
}

func runOf(args []string) *Run {
	run, detached := &Run{Env: map[string]string{}, Labels: map[string]string{}, PassesSignals: true}, false
	rest := eachFlag(args, runSwitches, func(flag, value string) {
		on := !slices.Contains([]string{"false", "False", "FALSE", "f", "F", "0"}, value)
		key, given, hasValue := strings.Cut(value, "=")
		switch flag {
		case "-d", "--detach":
			detached = on
		case "-i", "--interactive":
			run.Interactive = on
		case "-t", "--tty":
			run.Terminal = on
		case "--rm":
			run.Remove = on
		case "--sig-proxy":
			run.PassesSignals = on
		case "--name":
			run.Name = value
		case "-l", "--label":
			run.Labels[key] = given
		case "-e", "--env":
			run.Env[key] = given
			if !hasValue {
				delete(run.Env, key)
			}
		}
	})
	if detached || len(rest) == 0 {
		return nil
	}
	run.Image, run.Cmd, run.PassesSignals = rest[0], rest[1:], run.PassesSignals && !run.Terminal
	return run
}

// eachFlag visits the flags that args begin with, as docker reads them, and returns what follows.
func eachFlag(args []string, switches string, visit func(flag, value string)) []string {
	isSwitch := func(flag string) bool { return strings.Contains(switches, " "+flag+" ") }
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		word := args[0]
		args = args[1:]
		if word == "--" {
			break
		}
		flag, value, hasValue := strings.Cut(word, "=")
		if word[1] != '-' {
			// In -ite, i and t are switches, and all that follows e is its value.
			for ; len(word) > 2 && word[2] != '=' && isSwitch(word[:2]); word = "-" + word[2:] {
				visit(word[:2], "")
			}
			flag, value, hasValue = word[:2], strings.TrimPrefix(word[2:], "="), len(word) > 2
		}
		if !hasValue && !isSwitch(flag) && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		visit(flag, value)
	}
	return args
}

// SameImage reports whether two names may mean one image. Podman adds the registry and the tag to the name that it is given.
func SameImage(a, b string) bool {
	a, b = "/"+strings.TrimSuffix(a, ":latest"), "/"+strings.TrimSuffix(b, ":latest")
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}
