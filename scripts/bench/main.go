// Bench times Agent Reaper on processes that it starts in a scratch folder, and prints each figure beside its target.
// It only measures: a miss is marked, and does not change the exit status.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/test/stage"
)

// usualSize is the number of processes for which the targets are set.
const usualSize = 1000

// bench is one run.
type bench struct {
	stage.T
	scoreboard

	sizes    []int
	size     int // for the parts that have only one
	findings int
	runs     int
	wakeUps  int

	idle, churnLimit time.Duration
}

type part struct {
	name, about string
	run         func(*bench)
}

// The first usualParts take about ten minutes, and are run unless others are named.
const usualParts = 7

var parts = []part{
	{"day", "a busy day: the app, every command, a click, a key and the hooks", (*bench).busyDay},
	{"tenfold", "the same at ten times the size", (*bench).tenfoldDay},
	{"shapes", "one load at a time: working agents, rules, sockets, findings, finished agents", (*bench).shapes},
	{"idle", "the idle app's CPU, writes, redraws and memory, and then its time to reclaim", (*bench).idleApp},
	{"ports", "reap ports and reap why :PORT against ss and lsof", (*bench).ports},
	{"stop", "stopping 50 trees that ignore TERM", (*bench).stopping},
	{"guard", "reap guard beside tini", (*bench).guard},
	{"commands", "each command against ps, at each of -sizes", (*bench).commands},
	{"findings", "the commands with -findings leaks", (*bench).manyFindings},
	{"history", "the same with and without a year of history", (*bench).longHistory},
	{"churn", "the app's memory over -wake-ups changes", (*bench).churn},
	{"clicks", "a click in the tray, idle and during a sweep", (*bench).clicks},
	{"keys", "a key in the TUI, idle and during a sweep", (*bench).keys},
	{"hooks", "the hooks of a connected agent", (*bench).hooks},
}

func main() {
	b := &bench{sizes: []int{100, usualSize, 10_000}}
	chosen := parts[:usualParts]
	flag.Func("parts", "the `PARTS` to run, with commas between, or \"all\" (default: those marked *)", func(list string) (err error) {
		chosen, err = partsNamed(list)
		return err
	})
	flag.Func("sizes", "the `COUNTS` of processes at which commands are timed (default 100,1000,10000)", func(list string) (err error) {
		b.sizes, err = countsIn(list)
		return err
	})
	flag.IntVar(&b.size, "size", usualSize, "the `COUNT` of processes for the other parts, and for -exec")
	flag.IntVar(&b.findings, "findings", 1000, "the `COUNT` of leaks in the part \"findings\"")
	flag.IntVar(&b.runs, "runs", 11, "the most runs behind a median")
	flag.IntVar(&b.wakeUps, "wake-ups", 10_000, "the `COUNT` of changes in the part \"churn\"")
	flag.DurationVar(&b.churnLimit, "churn-limit", 6*time.Minute, "how long the part \"churn\" may take")
	flag.DurationVar(&b.idle, "idle", 30*time.Second, "how long the app is watched for each figure")
	programs := flag.String("programs", "", "the `FOLDER` that holds reap and agent-reaper (default: build them)")
	command := flag.String("exec", "", "measure nothing: stage a busy day with a panel, and run this shell `COMMAND` in it as its user")
	leaks := flag.Int("leaks", 0, "for -exec, stage this `COUNT` of leaks among idle programs instead")
	flag.Usage = usage
	flag.Parse()
	if flag.NArg() > 0 || min(b.size, b.findings, b.runs, b.wakeUps) < 1 || *leaks < 0 {
		fmt.Fprintln(os.Stderr, "bench: it takes only flags, and their counts must be positive. See -help.")
		os.Exit(2)
	}
	if *programs != "" {
		stage.UsePrograms(*programs)
	}
	if err := stage.Isolate(); err != nil {
		b.leaveOut("a PID namespace, so the machine's own processes are counted and read too", err.Error())
	}
	stage.Main(func(t stage.T) {
		b.T = t
		if *command != "" {
			b.execute(*command, *leaks)
			return
		}
		began := time.Now()
		fmt.Printf("Agent Reaper on %s/%s, %d cores. Times are medians, and commands take turns.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
		for _, p := range chosen {
			p.run(b)
		}
		b.sumUp(time.Since(began))
	})
}

func usage() {
	fmt.Fprintln(os.Stderr, "Usage: go run ./scripts/bench [flags]\n\nParts:")
	for i, p := range parts {
		mark := " "
		if i < usualParts {
			mark = "*"
		}
		fmt.Fprintf(os.Stderr, "%s %-9s %s\n", mark, p.name, p.about)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flag.PrintDefaults()
}

func partsNamed(list string) (named []part, _ error) {
	if list == "all" {
		return parts, nil
	}
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(parts, func(p part) bool { return p.name == strings.TrimSpace(name) })
		if i < 0 {
			return nil, fmt.Errorf("there is no part %q", name)
		}
		named = append(named, parts[i])
	}
	return named, nil
}

func countsIn(list string) (counts []int, _ error) {
	for text := range strings.SplitSeq(list, ",") {
		count, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || count < 1 {
			return nil, fmt.Errorf("%q is not a count", text)
		}
		counts = append(counts, count)
	}
	slices.Sort(counts)
	return counts, nil
}

// execute gives a profiler the world in which the commands are timed.
func (b *bench) execute(command string, leaks int) {
	var w *scene
	if leaks > 0 {
		w = b.workstation(b.size, leaks)
	} else {
		w = b.stageDay(1)
	}
	if b.canShowApp("the panel") {
		b.startDesktop(w.World)
	}
	w.Program("agent-reaper")
	cmd := w.Command("sh", "-c", command)
	cmd.Env = append(cmd.Env, "LEAK="+strconv.Itoa(w.leaks[0].PID))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	w.Background(cmd)
	b.must(cmd.Wait())
}

func (b *bench) must(err error) {
	if err != nil {
		b.Fatalf("bench: %v", err)
	}
}
