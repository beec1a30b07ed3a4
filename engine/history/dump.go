package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/stop"
	"agentreaper/engine/words"
)

const (
	maxStackBytes = 256 << 10
	maxCoreBytes  = 256 << 20
	maxTotalBytes = 1 << 30
	maxFiles      = 500

	// stacksPerTree processes of a tree get a stack dump, the largest first. Only the largest gets a core dump.
	stacksPerTree = 4
	// toolsAtOnce keeps debuggers, which are large, from swamping a machine that leaks have slowed already.
	toolsAtOnce = 4

	// The tools are ended after toolTime, and are not waited for past maxDelay.
	toolTime = 1700 * time.Millisecond
	maxDelay = 1900 * time.Millisecond
)

var (
	errTime  = errors.New("the 2 s allowed for dumps ran out")
	errEnded = errors.New("it had ended")
)

// Dump takes the dumps that mode asks for, into the folder "dumps" within folder, and adds to each record their paths
// and what went wrong. It returns within 2 s.
func Dump(mode settings.Forensics, folder string, records []report.Record) {
	if mode != settings.StackDump && mode != settings.CoreDump || len(records) == 0 {
		return
	}
	dumper{mode: mode, folder: filepath.Join(folder, "dumps"), toolTime: toolTime, maxDelay: maxDelay}.dumpAll(records)
}

type dumper struct {
	mode               settings.Forensics
	folder             string
	toolTime, maxDelay time.Duration
}

// job is the dump of one process. It shares nothing with its record, which a late job must not touch.
type job struct {
	record int
	id     proc.ID
	memory uint64
	name   string
}

// result has both a path and an error if the dump is incomplete.
type result struct {
	job  int
	path string
	err  error
}

func (d dumper) dumpAll(records []report.Record) {
	ctx, cancel := context.WithTimeout(context.Background(), d.toolTime)
	defer cancel()
	giveUp := time.After(d.maxDelay)

	jobs := d.plan(records)
	queue, done, results := make(chan int, len(jobs)), make(chan result, len(jobs)), make([]result, len(jobs))
	for i := range jobs {
		queue <- i
		results[i].err = errTime
	}
	close(queue)
	for range toolsAtOnce {
		go func() {
			for i := range queue {
				path, err := d.dump(ctx, jobs[i])
				done <- result{i, path, err}
			}
		}()
	}
	for left := len(jobs); left > 0; left-- {
		select {
		case r := <-done:
			results[r.job] = r
		case <-giveUp:
			left = 0
		}
	}

	for i, result := range results {
		r, lack := &records[jobs[i].record], "No"
		if result.path != "" {
			r.Dumps, lack = append(r.Dumps, result.path), "Only a partial"
		}
		if result.err != nil {
			r.DumpNotes = append(r.DumpNotes, phrase(fmt.Sprintf("%s %s dump of PID %d: %v.", lack, d.mode, jobs[i].id.PID, result.err)))
		}
	}
}

// plan gives every tree its first dump before any gets a second.
func (d dumper) plan(records []report.Record) []job {
	rounds := make([][]job, stacksPerTree)
	if d.mode == settings.CoreDump {
		rounds = rounds[:1]
	}
	for i, r := range records {
		largest := slices.Clone(r.Processes)
		slices.SortStableFunc(largest, func(a, b report.Process) int { return cmp.Compare(b.Memory, a.Memory) })
		for round, p := range largest[:min(len(largest), len(rounds))] {
			name := fmt.Sprintf("%s-%d.%s", r.Time.Format("20060102-150405.000"), p.PID, d.mode)
			rounds[round] = append(rounds[round], job{i, p.ID, p.Memory, name})
		}
	}
	return slices.Concat(rounds...)
}

func (d dumper) dump(ctx context.Context, j job) (string, error) {
	if !stop.Alive(j.id) {
		return "", errEnded
	}
	if err := os.MkdirAll(d.folder, 0o700); err != nil {
		return "", err
	}
	path, take := filepath.Join(d.folder, j.name), takeStack
	if d.mode == settings.CoreDump {
		take = takeCore
	}
	kept, err := take(ctx, j, path)
	// The tools know only the PID, so what they saw is this process only if it is still there.
	if kept && !stop.Alive(j.id) {
		kept, err = false, errEnded
	}
	if !kept {
		_ = os.Remove(path)
		return "", err
	}
	prune(d.folder, maxTotalBytes, maxFiles)
	return path, err
}

func takeStack(ctx context.Context, j job, path string) (kept bool, _ error) {
	stack, incomplete := stackOf(ctx, j.id)
	if stack == "" {
		return false, incomplete
	}
	var masked strings.Builder
	for line := range strings.Lines(stack) {
		line = words.Clean(mask.Text(strings.TrimSuffix(line, "\n"))) + "\n"
		if masked.Len()+len(line) > maxStackBytes {
			incomplete = fmt.Errorf("it was cut at %s", words.Bytes(maxStackBytes))
			break
		}
		masked.WriteString(line)
	}
	if err := os.WriteFile(path, []byte(masked.String()), 0o600); err != nil {
		return false, err
	}
	return true, incomplete
}

func takeCore(ctx context.Context, j job, path string) (kept bool, _ error) {
	tooLarge := fmt.Errorf("it would be larger than %s", words.Bytes(maxCoreBytes))
	if j.memory >= maxCoreBytes {
		return false, tooLarge
	}
	err := writeCore(ctx, j.id, path)
	info, missing := os.Stat(path)
	if missing == nil && info.Size() >= maxCoreBytes || errors.Is(err, errFileLimit) {
		return false, tooLarge
	}
	if err = cmp.Or(err, missing); err == nil {
		err = os.Chmod(path, 0o600)
	}
	return err == nil, err
}

// prune removes the oldest dumps until the rest are within the limits.
func prune(folder string, maxBytes int64, maxFiles int) {
	entries, _ := os.ReadDir(folder) // what cannot be pruned now is tried again after the next dump
	var dumps []fs.FileInfo
	for _, entry := range entries {
		mode := settings.Forensics(strings.TrimPrefix(filepath.Ext(entry.Name()), "."))
		if info, err := entry.Info(); err == nil && (mode == settings.StackDump || mode == settings.CoreDump) {
			dumps = append(dumps, info)
		}
	}
	slices.SortFunc(dumps, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range dumps {
		maxBytes -= info.Size()
		if maxBytes < 0 || i >= maxFiles {
			_ = os.Remove(filepath.Join(folder, info.Name()))
		}
	}
}
