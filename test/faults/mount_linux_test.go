package faults

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
	"agentreaper/test/stage"
)

// remote mounts a file system in which every name with an extension is a file, and every other a folder. After hang
// it answers nothing, as a network drive does whose server has gone.
func (s *scene) remote(folder string) (hang func()) {
	s.t.Helper()
	fd, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		s.t.Skipf("this test needs /dev/fuse: %v", err)
	}
	owner := [2]uint32{uint32(os.Geteuid()), uint32(os.Getegid())}
	s.mount("remote", s.Mkdir(folder), "fuse", 0, fmt.Sprintf("fd=%d,rootmode=40000,allow_other,user_id=%d,group_id=%d", fd, owner[0], owner[1]))
	device, silent := os.NewFile(uintptr(fd), "/dev/fuse"), make(chan struct{})
	s.t.Cleanup(func() { device.Close() }) // which fails every request that still waits
	go func() {
		defer close(silent)
		for request := make([]byte, 1<<20); ; {
			n, err := device.Read(request)
			if err != nil {
				return
			}
			_, _ = device.Write(answer(request[:n], owner)) // the kernel refuses an answer that it did not ask for
		}
	}()
	return func() {
		s.must(device.SetReadDeadline(time.Now()))
		<-silent
	}
}

// answer knows just enough of linux/fuse.h to let a process change to a folder and open a file. Nothing is cached.
func answer(request []byte, owner [2]uint32) []byte {
	const lookup, getattr, open, initialise = 1, 3, 14, 26
	order := binary.NativeEndian
	// An even node is a file.
	attributes := func(node uint64) []byte {
		attr := make([]byte, 88)
		order.PutUint64(attr, node)
		order.PutUint64(attr[8:], 4) // the size
		for i, value := range []uint32{[]uint32{unix.S_IFREG, unix.S_IFDIR}[node%2] | 0o777, 1, owner[0], owner[1]} {
			order.PutUint32(attr[60+4*i:], value)
		}
		return attr
	}
	var body []byte
	var failure int32
	node := order.Uint64(request[16:])
	switch order.Uint32(request[4:]) {
	case initialise:
		body = append(order.AppendUint32(order.AppendUint32(nil, 7), 22), make([]byte, 16)...) // version 7.22
	case lookup:
		name, hash := strings.TrimSuffix(string(request[40:]), "\x00"), fnv.New32()
		_, _ = fmt.Fprint(hash, node, name)
		node = 2 * uint64(hash.Sum32())
		if path.Ext(name) == "" {
			node++
		}
		body = append(append(order.AppendUint64(nil, node), make([]byte, 32)...), attributes(node)...)
	case getattr:
		body = append(make([]byte, 16), attributes(node)...)
	case open:
		body = make([]byte, 16)
	default:
		failure = -int32(unix.ENOSYS)
	}
	header := order.AppendUint32(order.AppendUint32(nil, uint32(16+len(body))), uint32(failure))
	return append(append(header, request[8:16]...), body...)
}

func TestAFolderOrLogOnAMountThatHangs(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		hang := s.remote("{tmp}/remote")
		working := leak().With(func(a *stage.Actor) { a.Dir = "{tmp}/remote/shop" })
		logging := stage.ToolShell("npm run dev", stage.DevServer()).With(func(a *stage.Actor) { a.Log = "{tmp}/remote/vite.log" })
		// Its lock file would be cleaned up after it.
		locking := leak().With(func(a *stage.Actor) { a.Holds = "{tmp}/remote/server.pid" })
		s.Orphan(working, logging, locking)
		hang()

		s.Settings(usual + "[[whitelist]]\nproject = '{tmp}/remote/blog'\n")
		s.lookEverywhere(func(stage.Result) {}, working, logging)
		if found := s.Preview("--project", working.Dir); len(found.Findings) != 1 || found.Of(working).Basis != "severed" {
			t.Errorf("in the project on the mount: %+v", found)
		}
		s.launch().awaitReaped(working, logging, locking)
		s.wantRecordedOnce(working, logging, locking)
	})
}

func TestRecordsOnAMountThatHangs(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		hang := s.remote("{home}/remote")
		agents := []*stage.Actor{stage.Claude(), stage.Claude(), stage.Codex()}
		for _, agent := range agents {
			agent.Env = map[string]string{"CLAUDE_CONFIG_DIR": "{home}/remote/agents", "CODEX_HOME": "{home}/remote/agents"}
		}
		s.loseTerminal(agents[:2]...)
		s.Start(stage.Terminal(agents[2]))
		guarded := leak().With(func(a *stage.Actor) {
			a.Env = map[string]string{proc.GuardVariable: "{home}/remote/" + proc.WitnessName(proc.ID{PID: 2, Start: 1})}
		})
		s.Orphan(guarded)
		hang()

		s.wantVerdict(agents[0], "protected", "could not be read")
		s.Reap("agents")
		app := s.launch()
		app.awaitReaped(guarded)
		// A thread that waits for the mount is lost, so later sweeps must not add to them.
		before := s.waitingThreads(app.Actor)
		app.awaitSweep()
		if before == 0 || s.waitingThreads(app.Actor) != before {
			t.Errorf("%d threads waited for the mount, and now %d do", before, s.waitingThreads(app.Actor))
		}
		s.wantAlive(agents...)
	})
}

func (s *scene) waitingThreads(a *stage.Actor) (count int) {
	folder := "/proc/" + strconv.Itoa(a.PID) + "/task/"
	threads, err := os.ReadDir(folder)
	s.must(err)
	for _, thread := range threads {
		if where, _ := os.ReadFile(folder + thread.Name() + "/wchan"); strings.Contains(string(where), "fuse") || string(where) == "request_wait_answer" {
			count++
		}
	}
	return count
}
