package scan

import (
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// sleepers follows processes with cheap scans.
type sleepers struct {
	*testing.T
	scanner *Scanner
	system  *procfs
	pids    []int
}

func newSleepers(t *testing.T) *sleepers {
	system := new(procfs)
	return &sleepers{T: t, system: system, scanner: &Scanner{system: system, catalog: catalog.BuiltIn(), settled: map[proc.ID]*proc.Process{}}}
}

func (s *sleepers) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// start runs a script that ends when the returned input is closed.
func (s *sleepers) start(script string, prepare func(*exec.Cmd)) io.Writer {
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	prepare(cmd)
	input, err := cmd.StdinPipe()
	s.must(err)
	s.must(cmd.Start())
	s.Cleanup(func() { _ = input.Close(); _ = cmd.Wait() })
	s.pids = append(s.pids, cmd.Process.Pid)
	return input
}

func (s *sleepers) scan(fresh bool) (processes []*proc.Process) {
	// The routine reading of a row must not be what shows a change.
	for slices.ContainsFunc(s.pids, func(pid int) bool { return (s.system.scans+1)%refreshEvery == pid%refreshEvery }) {
		for _, r := range s.system.rows {
			r.hotUntil, r.folderAt = r.hotUntil+1, r.folderAt+1
		}
		s.system.scans++
	}
	snapshot, err := s.scanner.Snapshot(fresh)
	s.must(err)
	for _, pid := range s.pids {
		processes = append(processes, snapshot.ByPID(pid))
	}
	s.scanner.ReadAll(snapshot, proc.Usage|proc.Folder|proc.Descriptors|proc.Work, processes)
	return processes
}

// settle scans until all the processes have slept through three scans.
func (s *sleepers) settle() []*proc.Process {
	for began, slept := time.Now(), 0; time.Since(began) < 30*time.Second; time.Sleep(20 * time.Millisecond) {
		processes := s.scan(false)
		slept++
		if slices.ContainsFunc(processes, func(p *proc.Process) bool { return s.system.asleep(p) == nil || s.system.asleep(p).state != 'S' }) {
			slept = 0
		}
		if slept == 3 {
			return processes
		}
	}
	s.Fatal("they were never found asleep")
	return nil
}

func TestTheShortestRunOfASleeperIsSeen(t *testing.T) {
	s := newSleepers(t)
	answers, output, err := os.Pipe()
	s.must(err)
	defer answers.Close()
	defer output.Close()
	input := s.start("read x; exec 7</dev/null; cd /; echo; read x", func(cmd *exec.Cmd) { cmd.Stdout = output })
	before := s.settle()[0]
	if p := s.scan(true)[0]; s.system.asleep(p) != nil {
		t.Error("a fresh scan trusted an earlier reading")
	}
	s.settle()

	_, err = io.WriteString(input, "\n")
	s.must(err)
	_, err = answers.Read(make([]byte, 1))
	s.must(err)
	if p := s.settle()[0]; p.Counters.Written != before.Counters.Written+1 || p.File(7).Kind != proc.Other || p.Cwd != "/" {
		t.Errorf("what it did was missed: %+v", p)
	}
}

func TestWhatOthersChangeIsSeenWhileAProcessSleeps(t *testing.T) {
	s := newSleepers(t)
	home, err := filepath.EvalSymlinks(t.TempDir())
	s.must(err)
	folder := filepath.Join(home, "shop")
	s.must(os.Mkdir(folder, 0o700))
	reader, output, err := os.Pipe()
	s.must(err)
	defer output.Close()
	log, err := os.Create(filepath.Join(home, "log"))
	s.must(err)
	defer log.Close()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	s.must(err)
	defer func() { _ = listener.Close() }()
	socket, err := listener.File()
	s.must(err)
	defer socket.Close()
	for range 2 {
		s.start("read x", func(cmd *exec.Cmd) {
			cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = folder, output, log, []*os.File{socket}
		})
	}
	before := s.settle()

	s.must(reader.Close())
	_, err = log.WriteString("news")
	s.must(err)
	s.must(os.Rename(folder, folder+"2"))
	client, err := net.Dial("tcp", listener.Addr().String())
	s.must(err)
	defer client.Close()
	for _, p := range s.scan(false) {
		if s.system.asleep(p) == nil || !p.File(1).IsDead() || p.File(2).Size != 4 || p.File(3).BriefClients == 0 || p.Cwd != folder+"2" {
			t.Errorf("a change was missed: %+v", p)
		}
	}
	if p := before[0]; p.File(1).IsDead() || p.File(2).Size != 0 || p.Cwd != folder {
		t.Errorf("an earlier snapshot has changed: %+v", p)
	}
	s.settle()
	s.must(os.Remove(folder + "2"))
	for _, p := range s.scan(false) {
		if !p.CwdDeleted {
			t.Errorf("the deletion of its folder was missed: %+v", p)
		}
	}
}

func TestADeadSocketOfASleeperIsAskedAboutOnlyByAFreshScan(t *testing.T) {
	s := newSleepers(t)
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	s.must(err)
	near, far := os.NewFile(uintptr(pair[0]), "near"), os.NewFile(uintptr(pair[1]), "far")
	defer near.Close()
	s.start("read x", func(cmd *exec.Cmd) { cmd.Stdout = near })
	isKept := func() bool { return slices.ContainsFunc(s.system.rows[s.pids[0]].files, isDeadSocket) }
	if p := s.settle()[0]; p.File(1).Link != proc.Connected || isKept() {
		t.Errorf("a live socket is %+v; kept: %t", p.File(1), isKept())
	}
	s.must(far.Close())
	if p := s.settle()[0]; !p.File(1).IsDead() || !isKept() {
		t.Errorf("a dead socket is %+v; kept: %t", p.File(1), isKept())
	}
	if s.system.readRow(s.system.rows[s.pids[0]], s.pids[0]); !isKept() {
		t.Error("the routine reading of its row dropped what was known of it")
	}
	if p := s.scan(true)[0]; !p.File(1).IsDead() || isKept() {
		t.Errorf("a fresh scan found %+v; kept: %t", p.File(1), isKept())
	}
}

func TestANewInodeCostsAReadingOnlyIfTheProcessMayBeAnother(t *testing.T) {
	s := newSleepers(t)
	s.start("read x", func(*exec.Cmd) {})
	s.settle()
	r := s.system.rows[s.pids[0]]
	r.inode++
	if p := s.scan(false)[0]; s.system.asleep(p) != r {
		t.Error("a process was read again although it had not run")
	}
	r.inode, r.ran = r.inode+1, r.ran+1
	s.scan(false)
	if s.system.rows[s.pids[0]] == r {
		t.Error("the row of what may be another process was kept")
	}
}

func TestAChildIsReadAgainIfANewerProcessHasItsParentsPID(t *testing.T) {
	system := &procfs{scans: 2, rows: map[int]*row{
		10: {stat: stat{pid: 10, start: 9}, readAt: 2}, 11: {stat: stat{pid: 11, parent: 10, start: 5}, readAt: 1},
		20: {stat: stat{pid: 20, start: 3}, readAt: 2}, 21: {stat: stat{pid: 21, parent: 20, start: 5}, readAt: 1},
	}}
	if got := system.orphaned(slices.Collect(maps.Values(system.rows)), map[int]bool{}); !slices.Equal(got, []int{11}) {
		t.Errorf("it would read %v", got)
	}
}

func TestAClientIsSearchedForOnceAndAListenerEveryTime(t *testing.T) {
	s := newSleepers(t)
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	s.must(err)
	defer listener.Close()
	client, err := net.Dial("tcp4", listener.Addr().String())
	s.must(err)
	defer client.Close()
	s.start("read x", func(*exec.Cmd) {})
	holders := func() (server, client int) {
		snapshot, err := s.scanner.Snapshot(false)
		s.must(err)
		listeners, err := s.scanner.Listeners(snapshot)
		s.must(err)
		l := listeners[slices.IndexFunc(listeners, func(l proc.Listener) bool { return l.Address.String() == listener.Addr().String() })]
		return l.Holder.PID, l.Clients[0].Process.PID
	}
	accepted, err := listener.Accept()
	s.must(err)
	defer accepted.Close()
	holders()
	other := s.scan(false)[0].ID
	for _, remembered := range []struct {
		id   proc.ID
		want int
	}{{other, other.PID}, {proc.ID{PID: other.PID, Start: other.Start + 1}, os.Getpid()}} {
		for handle := range s.scanner.connected {
			s.scanner.connected[handle] = remembered.id
		}
		if server, client := holders(); server != os.Getpid() || client != remembered.want {
			t.Errorf("remembering %v, it found the server %d and the client %d", remembered.id, server, client)
		}
	}
}

func TestASleeperIsSeenToLoseAParentThatNobodyHasWaitedFor(t *testing.T) {
	s := newSleepers(t)
	answers, output, err := os.Pipe()
	s.must(err)
	defer answers.Close()
	defer output.Close()
	s.start("exec 3<&0; cat <&3 & echo $!; wait", func(cmd *exec.Cmd) { cmd.Stdout = output })
	parent := s.pids[0]
	_, err = fmt.Fscan(answers, &s.pids[0])
	s.must(err)
	s.settle()

	s.must(unix.Kill(parent, unix.SIGKILL))
	s.must(unix.Waitid(unix.P_PID, parent, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil))
	if p := s.scan(false)[0]; p.Parent == parent {
		t.Errorf("its parent's end was missed: %+v", p)
	}
}
