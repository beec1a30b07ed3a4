package container

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

const defaultHost = "unix:///var/run/docker.sock"

// SocketOf returns the Unix socket of the engine that a client is connected to, or "". A connection shows that the engine
// is awake, so asking it starts nothing. The client's environment and descriptors must have been read.
func (e *Engines) SocketOf(p *proc.Process, client catalog.Client) string {
	chosen, others := e.hostsOf(p, client)
	untraced := false
	for _, file := range p.Files {
		if file.FD <= 2 || file.Kind != proc.Unix || file.Link != proc.Connected {
			continue
		}
		peer, err := scan.WithTimeout(file.PeerPath, os.Stat)
		if err != nil || !filepath.IsAbs(file.PeerPath) {
			untraced = true // the engine is in another namespace, or has named its socket by a relative path
			continue
		}
		// The user may have changed the context since the client started.
		for _, host := range append([]string{chosen}, others...) {
			if known, err := scan.WithTimeout(socketIn(host), os.Stat); err == nil && os.SameFile(known, peer) {
				return socketIn(host)
			}
		}
	}
	if untraced && p.Knows(proc.Environment) {
		return socketIn(chosen)
	}
	return ""
}

// socketIn returns the path in a unix:// address, or "" for any other.
func socketIn(host string) string {
	if path, isUnix := strings.CutPrefix(host, "unix://"); isUnix && filepath.IsAbs(path) {
		return path
	}
	return ""
}

type configJSON struct {
	CurrentContext string
	contexts       []contextJSON
}

type contextJSON struct {
	Name      string
	Endpoints struct{ Docker struct{ Host string } }
}

// hostsOf returns the address that the client would choose now, and those that it could have chosen earlier.
func (e *Engines) hostsOf(p *proc.Process, client catalog.Client) (chosen string, others []string) {
	if client.Podman {
		return cmp.Or(client.Host, p.Env["CONTAINER_HOST"]), nil
	}
	if client.Host != "" {
		return client.Host, nil
	}
	if host := p.Env["DOCKER_HOST"]; host != "" && client.Context == "" {
		return host, nil
	}
	folder := cmp.Or(client.Config, p.Env["DOCKER_CONFIG"], filepath.Join(e.home, ".docker"))
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(p.Cwd, folder)
	}
	if e.Avoids != nil && e.Avoids(folder) {
		return "", nil
	}
	config, err := scan.WithTimeout(folder, readConfig)
	if err != nil {
		return "", nil
	}
	name := cmp.Or(client.Context, p.Env["DOCKER_CONTEXT"], config.CurrentContext, "default")
	if name == "default" {
		chosen = cmp.Or(p.Env["DOCKER_HOST"], defaultHost)
	}
	for _, context := range config.contexts {
		others = append(others, context.Endpoints.Docker.Host)
		if context.Name == name {
			chosen = context.Endpoints.Docker.Host
		}
	}
	return chosen, append(others, defaultHost)
}

func readConfig(folder string) (configJSON, error) {
	config, contexts := readJSON[configJSON](filepath.Join(folder, "config.json")), filepath.Join(folder, "contexts", "meta")
	entries, _ := os.ReadDir(contexts) // most users have none
	for _, entry := range entries {
		config.contexts = append(config.contexts, readJSON[contextJSON](filepath.Join(contexts, entry.Name(), "meta.json")))
	}
	return config, nil
}

// readJSON takes a file that is missing, damaged or no regular file as empty.
func readJSON[T any](path string) (value T) {
	const longest = 1 << 20
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return value
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		_ = json.NewDecoder(io.LimitReader(file, longest)).Decode(&value)
	}
	return value
}
