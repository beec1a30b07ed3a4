// Package control is how `reap` talks to the running app: one request and one reply, as JSON, over a private Unix socket.
package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// ErrNotRunning means that no app listens on the socket.
var ErrNotRunning = errors.New("the app is not running")

// patience is how long either side waits for the other.
const patience = 5 * time.Second

// Request is what the app is asked to do. Each is answered with the app's status.
type Request string

// The requests.
const (
	Ask          Request = "status"
	Show         Request = "show" // open the preview
	Quit         Request = "quit"
	LoginItemOn  Request = "login-item-on"
	LoginItemOff Request = "login-item-off"
	// Diagnose also fills in the parts of Status that cost a call to the system.
	Diagnose Request = "diagnose"
)

// LoginItem is what the system says about starting the app at login.
type LoginItem string

// The states of a Login Item.
const (
	LoginOff           LoginItem = "off"
	LoginOn            LoginItem = "on"
	LoginNeedsApproval LoginItem = "needs-approval"
)

// Status is the running app's account of itself.
type Status struct {
	PID        int            `json:"pid"`
	Version    string         `json:"version"`
	Executable string         `json:"executable"`
	Counts     verdict.Counts `json:"counts"`
	Agents     monitor.Count  `json:"agents"`
	LastSweep  time.Time      `json:"last_sweep"`
	NextSweep  time.Time      `json:"next_sweep,omitzero"`
	// Waiting names the agent that has needed the user for longest.
	Waiting string `json:"waiting"`
	// Problem is why the app is not reaping, if something is wrong.
	Problem string `json:"problem"`
	// Trouble is the same in the few words of `reap bar`.
	Trouble string       `json:"trouble"`
	Pause   report.Pause `json:"pause"`

	// These are filled in for Diagnose and the Login Item requests.
	LoginItem     LoginItem `json:"login_item"`
	Tray          bool      `json:"tray"`          // something shows the icon
	Notifications string    `json:"notifications"` // "granted", "denied", "undecided" or "unavailable"
}

type reply struct {
	Status Status `json:"status"`
	Error  string `json:"error"`
}

// Send asks the app that listens on socket to do request.
func Send(socket string, request Request) (Status, error) {
	conn, err := net.Dial("unix", socket)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return Status{}, ErrNotRunning
	}
	if err != nil {
		return Status{}, fmt.Errorf("reach the app: %w", err)
	}
	defer conn.Close()
	var answer reply
	err = errors.Join(conn.SetDeadline(time.Now().Add(patience)), json.NewEncoder(conn).Encode(request))
	if err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	if err != nil {
		return Status{}, fmt.Errorf("the app did not answer: %w", err)
	}
	if answer.Error != "" {
		return answer.Status, errors.New(answer.Error)
	}
	return answer.Status, nil
}

// Serve answers requests with handle until listener is closed.
func Serve(listener net.Listener, handle func(Request) (Status, error)) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, for now
			continue
		}
		go answer(conn, handle)
	}
}

func answer(conn net.Conn, handle func(Request) (Status, error)) {
	defer conn.Close()
	var request Request
	if conn.SetDeadline(time.Now().Add(patience)) != nil || json.NewDecoder(io.LimitReader(conn, 1024)).Decode(&request) != nil {
		return
	}
	status, err := handle(request)
	response := reply{Status: status}
	if err != nil {
		response.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(response) // the caller has left, and there is nobody to tell
}
