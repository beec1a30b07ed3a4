package container

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/proc"
)

const (
	longestReply = 16 << 20
	// clockNoise is how far off an engine's clock can seem when it is right, since it tells the time in whole seconds.
	clockNoise  = 2 * time.Second
	folderLabel = "com.docker.compose.project.working_dir"
)

type reply struct {
	body   []byte
	podman bool
	// lag is how far the engine's clock is behind this machine's, as that of a virtual machine can be after sleep.
	lag time.Duration
}

// request speaks HTTP/1.0, whose reply is simply all that comes until the connection closes. net/http would add
// megabytes to a program that must start fast. The paths name no version, which engines of any age take as their own.
func request(socket, method, path string, limit time.Duration) (reply, error) {
	deadline := time.Now().Add(limit)
	connection, err := (&net.Dialer{Deadline: deadline}).Dial("unix", socket)
	if err != nil {
		return reply{}, err
	}
	defer connection.Close()
	if err := connection.SetDeadline(deadline); err != nil {
		return reply{}, err
	}
	if _, err := fmt.Fprintf(connection, "%s %s HTTP/1.0\r\nHost: docker\r\nContent-Length: 0\r\n\r\n", method, path); err != nil {
		return reply{}, err
	}
	data, err := io.ReadAll(io.LimitReader(connection, longestReply))
	if err != nil {
		return reply{}, err
	}
	return parseReply(data)
}

func parseReply(data []byte) (reply, error) {
	head, body, _ := bytes.Cut(data, []byte("\r\n\r\n"))
	var status int
	if _, err := fmt.Sscanf(string(head), "HTTP/1.%d %d", new(int), &status); err != nil {
		return reply{}, errors.New("the engine's reply is not HTTP")
	}
	if status == 404 {
		return reply{}, proc.ErrNoContainer
	}
	if status/100 != 2 {
		return reply{}, fmt.Errorf("the engine answered with status %d", status)
	}
	r := reply{body: body}
	for line := range strings.Lines(string(head)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		r.podman = r.podman || strings.EqualFold(name, "Libpod-Api-Version")
		if !strings.EqualFold(name, "Date") {
			continue
		}
		if date, err := time.Parse(time.RFC1123, value); err == nil && time.Since(date).Abs() > clockNoise {
			r.lag = time.Since(date)
		}
	}
	return r, nil
}

func get[T any](socket, path string, limit time.Duration) (value T, r reply, err error) {
	if r, err = request(socket, "GET", path, limit); err == nil {
		err = json.Unmarshal(r.body, &value)
	}
	return value, r, err
}

type listedJSON struct {
	ID, Image, State string
	Names            []string
	Created          int64
	Labels           map[string]string
	Ports            []struct {
		PublicPort int
		Type       string
	}
}

func list(socket string, limit time.Duration) ([]proc.Container, error) {
	rows, r, err := get[[]listedJSON](socket, "/containers/json?all=1", limit)
	if err != nil {
		return nil, err
	}
	containers := make([]proc.Container, len(rows))
	for i, row := range rows {
		c := proc.Container{
			ID: row.ID, Image: row.Image, Created: time.Unix(row.Created, 0).Add(r.lag), Folder: row.Labels[folderLabel],
			Running: row.State == "running" || row.State == "paused", Paused: row.State == "paused",
		}
		// The names with a further slash are those that linked containers know it by.
		for _, name := range row.Names {
			if strings.LastIndex(name, "/") <= 0 {
				c.Name = strings.TrimPrefix(name, "/")
			}
		}
		for _, port := range row.Ports {
			if port.PublicPort != 0 && port.Type == "tcp" {
				c.Ports = append(c.Ports, port.PublicPort)
			}
		}
		slices.Sort(c.Ports)
		c.Ports = slices.Compact(c.Ports)
		containers[i] = c
	}
	return containers, nil
}

// bindingsJSON is by the container's own port, such as "80/tcp".
type bindingsJSON map[string][]struct{ HostPort string }

// wordsJSON is a list, which older Podman writes as one string.
type wordsJSON []string

func (w *wordsJSON) UnmarshalJSON(data []byte) error {
	var line string
	if json.Unmarshal(data, &line) == nil {
		*w = strings.Fields(line)
		return nil
	}
	return json.Unmarshal(data, (*[]string)(w))
}

type inspectedJSON struct {
	ID, Name string
	Created  time.Time
	ExecIDs  []string
	State    struct {
		Running, Paused bool
		StartedAt       string
	}
	Config struct {
		Image                                   string
		Entrypoint, Cmd                         wordsJSON
		Env                                     []string
		Labels                                  map[string]string
		AttachStdin, AttachStdout, AttachStderr bool
		OpenStdin, StdinOnce, Tty               bool
	}
	HostConfig struct {
		AutoRemove, PublishAllPorts bool
		PortBindings                bindingsJSON
	}
	NetworkSettings struct{ Ports bindingsJSON }
}

func pathOf(id string) string { return "/containers/" + url.PathEscape(id) }

func inspect(socket, id string, limit time.Duration) (proc.Container, error) {
	found, r, err := get[inspectedJSON](socket, pathOf(id)+"/json", limit)
	if err != nil {
		return proc.Container{}, err
	}
	if found.ID != id {
		return proc.Container{}, errors.New("the engine described another container")
	}
	config := found.Config
	c := proc.Container{
		ID: id, Name: strings.TrimPrefix(found.Name, "/"), Image: config.Image, Created: found.Created.Add(r.lag),
		Run: found.State.StartedAt, Running: found.State.Running || found.State.Paused, Paused: found.State.Paused,
		Publishes: found.HostConfig.PublishAllPorts || len(found.HostConfig.PortBindings) > 0, Folder: config.Labels[folderLabel],
		Entrypoint: config.Entrypoint, Cmd: config.Cmd, Env: config.Env, Labels: config.Labels,
		Detached:  !r.podman && !config.AttachStdin && !config.AttachStdout && !config.AttachStderr,
		OpenStdin: config.OpenStdin, Terminal: config.Tty, StdinOnce: config.StdinOnce, AutoRemove: found.HostConfig.AutoRemove,
		Execs: len(found.ExecIDs),
	}
	for inner, bindings := range found.NetworkSettings.Ports {
		for _, binding := range bindings {
			c.Publishes = true
			if port, err := strconv.Atoi(binding.HostPort); err == nil && strings.HasSuffix(inner, "/tcp") {
				c.Ports = append(c.Ports, port)
			}
		}
	}
	slices.Sort(c.Ports)
	c.Ports = slices.Compact(c.Ports)
	return c, nil
}
