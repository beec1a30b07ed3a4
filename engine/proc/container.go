package proc

import (
	"errors"
	"time"
)

// ErrNoContainer means that the engine does not know the container.
var ErrNoContainer = errors.New("there is no such container")

// Container is what an engine says of one container.
type Container struct {
	ID, Name, Image string
	// Created is by this machine's clock, which an engine in a virtual machine may not share.
	Created time.Time
	// Run is the engine's stamp of its last start. A restart changes it.
	Run             string
	Running, Paused bool
	// Ports are the TCP ports that it publishes on this machine. Publishes also counts UDP, and ports that were only asked for.
	Ports     []int
	Publishes bool
	// Folder is the project of a container that compose started.
	Folder string

	// Entrypoint, Cmd, Env and Labels may hold secrets: never show or store them.
	Entrypoint, Cmd, Env []string
	Labels               map[string]string

	// Detached says that it was started with no client attached. Podman never says so.
	Detached            bool
	OpenStdin, Terminal bool
	// StdinOnce says that its input closes for good when its client leaves, and AutoRemove that it is deleted when it stops.
	StdinOnce, AutoRemove bool
	// Execs counts the further commands that run in it.
	Execs int
}
