package stop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// pause is a command that says that it has started, and then waits.
const pause = `sh -c 'echo >&3; exec sleep 60'`

// script starts text as a file, with a path to write to in $DONE. Whatever it prints on descriptor 3 says that it is ready.
func script(t *testing.T, text string) (snapshot *proc.Snapshot, tree []proc.ID, done string) {
	t.Helper()
	folder := t.TempDir()
	file, done := filepath.Join(folder, "release"), filepath.Join(folder, "done")
	if err := os.WriteFile(file, []byte(text+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	snapshot, tree = shell(t, fmt.Sprintf("DONE='%s' exec '%s' 3>&1 2>/dev/null", done, file))
	t.Cleanup(func() {
		for _, id := range tree {
			_ = Signal(id, syscall.SIGKILL)
		}
	})
	return snapshot, tree, done
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestAStoppedScriptNeverTakesItsNextStep(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out grace periods")
	}
	const trap, next = "trap : EXIT INT TERM\n", "\n: >$DONE"
	for name, text := range map[string]string{
		"no trap":       "#!/bin/sh\n" + pause + next,
		"sh":            "#!/bin/sh\n" + trap + pause + next,
		"bash":          "#!/bin/bash\n" + trap + pause + next,
		"TERM ignored":  "#!/bin/bash\ntrap '' TERM\n" + pause + next,
		"a loop":        "#!/bin/bash\n" + trap + "while " + pause + "; do :; done" + next,
		"nested":        "#!/bin/bash\n" + trap + "(" + trap + "(" + trap + pause + next + ")" + next + ")" + next,
		"a pipeline":    "#!/bin/bash\nperl -e 'syswrite STDOUT, $/; sleep 60' | (" + trap + "read -r; echo >&3; while read -r || [ $? -gt 128 ]; do :; done" + next + ")",
		"forked by one": "#!/bin/bash\ntrap '(" + trap + "sleep 60" + next + ") & exit' TERM\n" + pause + " &\nwait",
		"xargs":         "#!/bin/bash\nexec xargs -n 1 sh -c '[ $0 = 2 ] && : >$DONE; echo >&3; sleep 60; exit 0' <<<'1 2'",
		"in wait":       "#!/bin/bash\n" + trap + pause + " &\nwait" + next,
		"passed on":     "#!/bin/bash\n[ $1 ] && { trap : TERM; " + pause + " & wait; : >$DONE; exit; }\n" + `exec bash -c "trap 'kill \$!; wait' EXIT; '$0' 1 & wait"`,
		"by a launcher": "#!/bin/bash\n[ $1 ] && { trap : TERM; " + pause + " & wait; : >$DONE; exit; }\n" + `exec perl -e '$SIG{TERM} = sub { kill TERM => $child }; $child = fork or exec @ARGV; wait' "$0" 1`,
		"a neighbour":   "#!/bin/bash\nsleep 60 | perl -e '$SIG{TERM} = sub {}; syswrite STDOUT, $/; 1 while !defined sysread STDIN, $_, 1; open F, q(>), $ENV{DONE}'",
		"under timeout": "#!/bin/bash\nexec timeout 60 perl -e '$SIG{TERM} = sub {}; system q(echo; exec sleep 60); open F, q(>), $ENV{DONE}'",
		"a handler":     "#!/usr/bin/perl\n$SIG{TERM} = sub {}; system q(echo; exec sleep 60); open F, '>', $ENV{DONE};",
	} {
		t.Run(name, func(t *testing.T) {
			snapshot, tree, done := script(t, text)
			outcome := stopTree(snapshot, tree, 500*time.Millisecond)
			if exists(done) || len(outcome.Survivors) > 0 || slices.ContainsFunc(tree, Alive) {
				t.Errorf("next step taken: %t; %+v", exists(done), outcome)
			}
		})
	}
}

// The choice of signal is checked too, since a shell that gets TERM does not always reach its next step in time.
func TestATrapIsFoundWhereverItWasSet(t *testing.T) {
	const waiting = pause + " &\nwait\n: >$DONE"
	library := func(text string) string {
		return "cat >\"$DONE.sh\" <<'END'\n" + text + "\nEND\ncp \"$DONE.sh\" \"${0%/*}/lib.sh\"\n"
	}
	const beside, unnamed = ". \"$(dirname \"$0\")/lib.sh\"\n", "file=$DONE.sh; . \"$file\"\n"
	for name, test := range map[string]struct {
		text string
		want syscall.Signal
	}{
		"in a sourced file":            {library("trap : TERM") + beside + waiting, syscall.SIGKILL},
		"with its wait":                {library("trap : TERM; run() { "+pause+" & wait; }") + beside + "run\n: >$DONE", syscall.SIGKILL},
		"in a file that is not named":  {library("trap : TERM") + "trap : EXIT\n" + unnamed + waiting, syscall.SIGKILL},
		"in an eval":                   {"eval 'trap : TERM'\n" + waiting, syscall.SIGKILL},
		"in a computed eval":           {"eval \"$(echo trap : TERM)\"\n" + waiting, syscall.SIGKILL},
		"one that exits, when sourced": {library("bye() { exit; }") + beside + "trap bye TERM\n" + waiting, syscall.SIGTERM},
		"one on exit, when sourced":    {library("trap : EXIT") + beside + waiting, syscall.SIGTERM},
		"one on exit, after a cd":      {"[ $1 ] || { cd \"${0%/*}\"; exec bash -eo pipefail ./release 1; }\ncd /\ntrap : EXIT\n" + waiting, syscall.SIGTERM},
		"one that exits, in an eval":   {`eval 'trap '\''echo bye; exit'\'' TERM'` + "\n" + waiting, syscall.SIGTERM},
		"one on exit, with no .env":    {"[ -f .env ] && . .env\n[[ -f ./b ]] && . ./b\ntrap : EXIT\n" + waiting, syscall.SIGTERM},
		"in a folder that it left":     {"echo trap : TERM >a; mkdir b\n[ -f ./a ] && . ./a; cd b\ntrap : EXIT\n" + waiting, syscall.SIGKILL},
		"in a file that was removed":   {"echo trap : TERM >a; . ./a; rm a\ntrap : EXIT\n" + waiting, syscall.SIGKILL},
		"none":                         {library(":") + unnamed + waiting, syscall.SIGTERM},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot, tree, done := script(t, "#!/bin/bash\n"+test.text)
			shell := &member{Process: snapshot.Find(tree[0]), shell: true}
			if got := new(ending).mustNotGetTerm(shell); got != (test.want == syscall.SIGKILL) {
				t.Errorf("it must not get TERM: %t", got)
			}
			if outcome := stopTree(snapshot, tree, 500*time.Millisecond); exists(done) || len(outcome.Survivors) > 0 {
				t.Errorf("next step taken: %t; %+v", exists(done), outcome)
			}
		})
	}
}

func TestAChildThatWaitedForItsParentStillGetsTerm(t *testing.T) {
	for _, text := range []string{"#!/bin/sh\ntrap : TERM\n" + pause + "\n:", "#!/usr/bin/perl\n$SIG{TERM} = sub {}; system q(echo; exec sleep 60);"} {
		snapshot, tree, _ := script(t, text)
		if got := stopTree(snapshot, tree, 2*time.Second).Ended; got[tree[0]] != syscall.SIGKILL || got[tree[1]] != syscall.SIGTERM {
			t.Errorf("%s: %v", text, got)
		}
	}
}

func TestASlowTrapOnExitIsLeftToFinish(t *testing.T) {
	// The child is Perl, since another shell in the tree would shorten the time. It lets Bash begin to wait, because
	// Bash puts off a TERM that comes just before that.
	const child = `perl -e '1 until qx(ps -o stat= -p $ARGV[0]) =~ /[SI]/; syswrite STDOUT, $/; sleep 60' $$`
	snapshot, tree, done := script(t, "#!/bin/bash\ntrap 'sleep 0.4; : >$DONE' EXIT\n"+child+"\n: >$DONE.next")
	outcome := stopTree(snapshot, tree, time.Minute)
	if !exists(done) || exists(done+".next") || outcome.Ended[tree[0]] != syscall.SIGTERM || outcome.Ended[tree[1]] != syscall.SIGTERM {
		t.Errorf("trap ran: %t; %+v", exists(done), outcome)
	}
}

func TestATearDownLetsATrapRun(t *testing.T) {
	snapshot, tree, done := script(t, "#!/bin/sh\ntrap 'sleep 0.4; : >$DONE; exit' TERM\n"+pause+"\n:")
	outcome := TearDown([]Tree{treeOf(snapshot, tree)}, time.Minute, func() [][]*proc.Process { return nil })[0]
	if !exists(done) || outcome.Ended[tree[0]] != syscall.SIGTERM {
		t.Errorf("trap ran: %t; %+v", exists(done), outcome)
	}
}

func TestADatabaseIsLeftToShutDownWhileOtherTreesAreKilled(t *testing.T) {
	_, stubborn := shell(t, "trap '' TERM; echo; exec sleep 60")
	// It saves only if its worker is untouched, and only once the other tree has been killed.
	snapshot, database, done := script(t, fmt.Sprintf(`#!/usr/bin/perl
$worker = fork or exec 'sleep', 60;
$SIG{TERM} = sub {
	select undef, undef, undef, 0.02 until qx(ps -o stat= -p %d) =~ /Z/;
	open F, '>', $ENV{DONE} unless waitpid $worker, 1;
	exit;
};
syswrite STDOUT, "\n"; sleep 60;`, stubborn[0].PID))
	store := treeOf(snapshot, database)
	store.HoldsData, store.Members[0].Program.Kind = true, catalog.Database
	outcomes := All(snapshot, []Tree{store, treeOf(snapshot, stubborn)}, 50*time.Millisecond)
	if !exists(done) || outcomes[0].Ended[database[0]] != syscall.SIGTERM || outcomes[1].Ended[stubborn[0]] != syscall.SIGKILL || Alive(database[1]) {
		t.Errorf("saved: %t; %+v", exists(done), outcomes)
	}
}

func TestASuspendedChildIsContinuedForAParentThatWaitsForIt(t *testing.T) {
	snapshot, tree, _ := script(t, `#!/usr/bin/perl
$SIG{USR1} = sub { exit };
$child = fork or do { sleep 60; exit };
$SIG{TERM} = sub { kill USR1, $child; wait; exit };
syswrite STDOUT, "\n"; sleep 60;`)
	if err := Signal(tree[1], syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	snapshot.Find(tree[1]).Stopped = true
	if got := stopTree(snapshot, tree, 20*time.Second).Ended; got[tree[0]] != syscall.SIGTERM {
		t.Errorf("got %v", got)
	}
}
