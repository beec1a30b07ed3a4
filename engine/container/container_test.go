package container

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/engine/verdict"
)

// serve starts a fake engine, and returns its socket. A nil handler never answers.
func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	folder, err := os.MkdirTemp("/tmp", "engine") // the usual folder's path is too long for a socket on macOS
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", folder+"/s")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = listener.Close(), os.RemoveAll(folder) })
	if handler != nil {
		go func() { _ = http.Serve(listener, handler) }()
	}
	return folder + "/s"
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(text)) }
}

func TestAListNamesThePublishedPorts(t *testing.T) {
	socket := serve(t, says(`[{"Id":"ab","Names":["/web/db","/db"],"Image":"postgres","State":"running",
		"Labels":{"com.docker.compose.project.working_dir":"/shop"},"Command":"`+strings.Repeat("x", 100_000)+`",
		"Ports":[{"IP":"0.0.0.0","PublicPort":5433,"Type":"tcp"},{"IP":"::","PublicPort":5433,"Type":"tcp"},{"PublicPort":53,"Type":"udp"},{"PrivatePort":80,"Type":"tcp"}]}]`))
	found, err := New("").List(socket)
	if err != nil || len(found) != 1 || found[0].Name != "db" || !found[0].Running || found[0].Folder != "/shop" || !slices.Equal(found[0].Ports, []int{5433}) {
		t.Errorf("%+v, %v", found, err)
	}
}

func TestPodmanAndAnEngineWhoseClockLags(t *testing.T) {
	then := time.Now().Add(-time.Hour).UTC()
	socket := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", then.Format(http.TimeFormat))
		w.Header().Set("Libpod-API-Version", "4.3.1")
		_, _ = fmt.Fprintf(w, `{"Id":"ab","Created":%q,"Config":{"Entrypoint":"node main.js","Cmd":null,"OpenStdin":true}}`, then.Format(time.RFC3339Nano))
	})
	found, err := New("").Inspect(socket, "ab")
	if err != nil || found.Detached || len(found.Entrypoint) != 2 || time.Since(found.Created).Abs() > time.Minute {
		t.Errorf("%+v, %v", found, err)
	}
}

func TestOnlyTheEnginesWordShowsThatAContainerHasGone(t *testing.T) {
	tooOld := func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "client is newer", http.StatusBadRequest) }
	for name, socket := range map[string]string{
		"missing": serve(t, nil) + "-not", "old": serve(t, tooOld), "garbled": serve(t, says("<html>")), "empty": serve(t, says("{}")),
	} {
		if _, err := New("").Inspect(socket, "ab"); err == nil || errors.Is(err, proc.ErrNoContainer) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := New("").Inspect(serve(t, http.NotFound), "ab"); !errors.Is(err, proc.ErrNoContainer) {
		t.Error(err)
	}
}

func TestEnginesThatHangUseUpOneAllowance(t *testing.T) {
	e := New("")
	for _, socket := range []string{serve(t, nil), serve(t, nil), serve(t, nil)} {
		_, first := e.List(socket)
		if _, second := e.Inspect(socket, "ab"); first == nil || !errors.Is(second, errSlow) {
			t.Errorf("%v, then %v", first, second)
		}
	}
	if _, err := e.List(serve(t, says("[]"))); !errors.Is(err, errSlow) {
		t.Error(err)
	}
}

func TestAnAnswerThroughOneSocketSaysNothingOfAnother(t *testing.T) {
	e := New("")
	if _, err := e.Inspect(serve(t, says(`{"Id":"ab"}`)), "ab"); err != nil {
		t.Fatal(err)
	}
	if _, err := e.Inspect(serve(t, nil), "ab"); err == nil {
		t.Error("a socket that hangs has answered")
	}
}

func TestStops(t *testing.T) {
	client := proc.ID{PID: 7, Start: 7}
	for name, test := range map[string]struct {
		verdict.Container
		killed, refuses bool
		request         string
		runsOn          bool
	}{
		"plain":                   {Container: verdict.Container{ID: "ab", Run: "1"}, request: "/containers/ab/stop?t=3"},
		"has had its TERM":        {Container: verdict.Container{ID: "ab", Run: "1", GetsSignals: true}, killed: true, request: "/containers/ab/stop?t=1"},
		"holds data":              {Container: verdict.Container{ID: "ab", Run: "1", GetsSignals: true, HoldsData: true}, killed: true, request: "/containers/ab/stop?t=30"},
		"refused":                 {Container: verdict.Container{ID: "ab", Run: "1"}, refuses: true, request: "/containers/ab/stop?t=3", runsOn: true},
		"restarted":               {Container: verdict.Container{ID: "ab", Run: "0"}, runsOn: true},
		"unidentified":            {runsOn: true},
		"one of several":          {Container: verdict.Container{Candidates: []string{"ab", "gone"}}, runsOn: true},
		"one of several all gone": {Container: verdict.Container{Candidates: []string{"gone"}}},
		"compose that shut down":  {Container: verdict.Container{EndsWithClient: true}},
		"compose that was killed": {Container: verdict.Container{EndsWithClient: true}, killed: true, runsOn: true},
	} {
		var posted atomic.Value
		posted.Store("")
		test.Client, test.Socket = client, serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodPost:
				posted.Store(r.URL.String())
				if test.refuses {
					w.WriteHeader(http.StatusInternalServerError)
				}
			case strings.Contains(r.URL.Path, "gone"):
				http.NotFound(w, r)
			default:
				says(`{"Id":"ab","State":{"Running":true,"StartedAt":"1"}}`)(w, r)
			}
		})
		outcomes := []stop.Outcome{{Ended: map[proc.ID]syscall.Signal{}}}
		if test.killed {
			outcomes[0].Ended[client] = syscall.SIGKILL
		}
		result := New("").Stop([]verdict.Finding{{Containers: []verdict.Container{test.Container}}}, outcomes, 3*time.Second)[0]
		if runsOn := len(result) > 0 && result[0].RunsOn; runsOn != test.runsOn || posted.Load() != test.request {
			t.Errorf("%s: %+v after %q", name, result, posted.Load())
		}
	}
}

func TestTheSocketIsOneThatTheClientIsConnectedTo(t *testing.T) {
	home, desktop, colima, agent := t.TempDir(), serve(t, nil), serve(t, nil), serve(t, nil)
	for name, text := range map[string]string{
		"config.json":               `{"currentContext": "desktop-linux"}`,
		"contexts/meta/1/meta.json": `{"Name": "desktop-linux", "Endpoints": {"docker": {"Host": "unix://` + desktop + `"}}}`,
		"contexts/meta/2/meta.json": `{"Name": "colima", "Endpoints": {"docker": {"Host": "unix://` + colima + `"}}}`,
		"contexts/meta/3/meta.json": `{"Name": "remote", "Endpoints": {"docker": {"Host": "ssh://build"}}}`,
	} {
		path := filepath.Join(home, ".docker", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	const unconnected = "-"
	for _, test := range []struct{ line, variable, peer, want string }{
		{"docker run", "", "docker.raw.sock", desktop},
		{"docker run", "", colima, colima}, // the context has been changed since
		{"docker run", "DOCKER_CONTEXT=colima", "", colima},
		{"docker -c colima run", "DOCKER_HOST=unix://" + desktop, "", colima},
		{"docker run", "DOCKER_HOST=unix://" + colima, colima, colima},
		{"docker -H unix://" + colima + " run", "DOCKER_HOST=tcp://build", "", colima},
		{"podman run", "CONTAINER_HOST=unix://" + colima, "", colima},
		{"docker run", "DOCKER_HOST=unix://" + colima, unconnected, ""},
		{"docker run", "DOCKER_HOST=unix://" + colima, agent, ""},
		{"docker run", "DOCKER_HOST=tcp://build", "", ""},
		{"docker --context remote run", "", "", ""},
	} {
		name, value, _ := strings.Cut(test.variable, "=")
		p := &proc.Process{Known: proc.Environment, Env: map[string]string{name: value}}
		if test.peer != unconnected {
			p.Files = []proc.Descriptor{{FD: 3, Kind: proc.Unix, Link: proc.Connected, PeerPath: test.peer}}
		}
		if got := New(home).SocketOf(p, catalog.ClientOf(strings.Fields(test.line))); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestSettingsOnAMountThatHangsAreNotWaitedFor(t *testing.T) {
	p := &proc.Process{Known: proc.Environment, Cwd: t.TempDir(), Files: []proc.Descriptor{{FD: 3, Kind: proc.Unix, Link: proc.Connected}}}
	// A look that does not return marks the folder as one that hangs.
	_, _ = scan.WithTimeout(p.Cwd, func(string) (struct{}, error) { return <-t.Context().Done(), nil })
	if got := New(t.TempDir()).SocketOf(p, catalog.ClientOf(strings.Fields("docker --config . run alpine"))); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestSettingsInAnAvoidedFolderAreNotRead(t *testing.T) {
	p := &proc.Process{Known: proc.Environment, Cwd: t.TempDir(), Files: []proc.Descriptor{{FD: 3, Kind: proc.Unix, Link: proc.Connected}}}
	client, engines := catalog.ClientOf(strings.Fields("docker --config .docker run alpine")), New(t.TempDir())
	if engines.SocketOf(p, client) == "" {
		t.Fatal("no engine is found although nothing is avoided")
	}
	engines.Avoids = func(folder string) bool { return proc.IsUnder(folder, p.Cwd) }
	if got := engines.SocketOf(p, client); got != "" {
		t.Errorf("got %q", got)
	}
}
