package history

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/stop"
	"agentreaper/engine/verdict"
)

const token = "ghp_" + "Zx81mQ0aLr5Tb7Kc2Vd9Ne4Wf6Yg3Hs1Ju0P"

func encode(t *testing.T, r report.Record) string {
	t.Helper()
	encoded, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestNoSecretReachesARecord(t *testing.T) {
	p := &proc.Process{
		Args:  []string{"node", "server.js", "--password", "hunter2", "postgres://me:hunter2@db/shop", token},
		Env:   map[string]string{"AGENT_API_KEY": "hunter2", "AGENT_URL": "https://me:hunter2@host", "CLAUDE_PID": "412"},
		Cwd:   "/tmp/" + token,
		Files: []proc.Descriptor{{FD: 1, Kind: proc.Regular, Path: "/tmp/" + token}},
	}
	// The last piece of evidence would be clipped in the middle of its secret.
	f := &verdict.Finding{
		Members: []*proc.Process{p}, Name: token, Project: p.Cwd, Reason: "It matches --token=hunter2.",
		Evidence: []string{"It runs " + token, strings.Repeat("a ", maxPhrase/2-8) + token},
	}
	r := Record(f, proc.Moment{}, "sweep")
	if encoded := encode(t, r); strings.Contains(encoded, "hunter2") || strings.Contains(encoded, token[4:10]) {
		t.Errorf("a secret is in %s", encoded)
	}
	if got := r.Processes[0]; got.Markers["CLAUDE_PID"] != "412" || !strings.HasPrefix(got.Command, "node server.js --password ") {
		t.Errorf("too much was masked: %+v", got)
	}
}

func TestAHugeTreeMakesASmallRecord(t *testing.T) {
	f := &verdict.Finding{}
	p := &proc.Process{Name: "yes", Args: []string{"yes", strings.Repeat("y ", 1<<20)}}
	for fd := range 1000 {
		p.Files = append(p.Files, proc.Descriptor{FD: fd, Kind: proc.Unix, Link: proc.Connected})
	}
	f.Members = slices.Repeat([]*proc.Process{p}, 2000)
	r := Record(f, proc.Moment{}, "sweep")
	if encoded := encode(t, r); len(encoded) > 1<<20 || strings.Contains(encoded, "null") {
		t.Errorf("the record has %d bytes, or a null", len(encoded))
	}
	if len(r.Processes) != 2000 || r.Processes[1999].Command != "yes" || r.Processes[0].Connections[maxConnections] != "and 980 more" {
		t.Errorf("%d processes, the last %+v", len(r.Processes), r.Processes[len(r.Processes)-1])
	}
}

func TestConnectionsAreInWords(t *testing.T) {
	address := netip.MustParseAddrPort
	got := connections([]proc.Descriptor{
		{FD: 0, Kind: proc.Pipe, Link: proc.Broken},
		{FD: 1, Kind: proc.Regular, Path: "/tmp/dev.log"},
		{FD: 2, Kind: proc.Terminal, Link: proc.Broken},
		{FD: 5, Kind: proc.Pipe},
		{FD: 6, Kind: proc.Regular, Path: "/code/main.go"},
		{FD: 7, Kind: proc.TCP, Link: proc.Listening, Local: address("[::1]:5174"), Remote: address("[::]:0")},
		{FD: 8, Kind: proc.TCP, Link: proc.Connected, Local: address("127.0.0.1:40000"), Remote: address("127.0.0.1:5432")},
		{FD: 9, Kind: proc.Unix, Link: proc.Connected, PeerPath: "/run/bus"},
	})
	want := []string{
		"stdin: pipe, other end gone",
		"stdout: file /tmp/dev.log",
		"stderr: terminal, closed",
		"fd 7: TCP [::1]:5174, listening",
		"fd 8: TCP 127.0.0.1:40000 to 127.0.0.1:5432, connected",
		"fd 9: Unix socket /run/bus, connected",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestCompleteSaysHowEachEnded(t *testing.T) {
	id := func(pid int) proc.ID { return proc.ID{PID: pid, Start: uint64(pid)} }
	f := &verdict.Finding{Memory: 30}
	for pid := 1; pid <= 3; pid++ {
		f.Members = append(f.Members, &proc.Process{ID: id(pid), Memory: 10})
	}
	r := Record(f, proc.Moment{Now: time.Now()}, "menu")
	Complete(&r, stop.Outcome{Ended: map[proc.ID]syscall.Signal{id(1): syscall.SIGTERM, id(4): syscall.SIGKILL}, Survivors: []proc.ID{id(5), id(3)}})
	type ending struct {
		pid      int
		by       string
		survived bool
	}
	var got []ending
	for _, p := range r.Processes {
		got = append(got, ending{p.PID, p.EndedBy, p.Survived})
	}
	if want := []ending{{1, "TERM", false}, {2, "", false}, {3, "", true}, {4, "KILL", false}, {5, "", true}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if want := (report.Tally{Trees: 1, Processes: 3, Memory: 20}); r.Freed() != want {
		t.Errorf("freed %+v, want %+v", r.Freed(), want)
	}
}
