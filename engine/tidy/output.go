package tidy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/alarm"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/words"
)

// outputFolder is a folder of one run's task output, and the pattern of those files' names.
type outputFolder struct {
	place
	agent *agents.Agent
	names string
}

func outputFolders(uid int) (found []outputFolder) {
	for _, agent := range agents.All() {
		if agent.TaskOutput == "" {
			continue
		}
		folders, names := path.Split(strings.Replace(agent.TaskOutput, "UID", strconv.Itoa(uid), 1))
		for _, root := range slices.Compact([]string{plain(os.TempDir()), "/tmp"}) {
			matches, _ := scan.WithTimeout(root, func(string) ([]string, error) { return fs.Glob(os.DirFS(root), path.Clean(folders)) })
			for _, below := range matches {
				found = append(found, outputFolder{place{root, below}, agent, names})
			}
		}
	}
	return found
}

// open gives up at a symbolic link on the way, and at another user's folder.
func (o outputFolder) open(uid int) (*os.Root, bool) {
	return place{o.root, o.below + "/" + o.names}.openParent(uid)
}

// filesIn lists the user's own output files. A link is none: what it leads to belongs to another run.
func (o outputFolder) filesIn(folder fs.FS, uid int) (files []fs.FileInfo) {
	names, _ := fs.Glob(folder, o.names) // the pattern is valid
	for _, name := range names {
		if info, err := fs.Lstat(folder, name); err == nil && info.Mode().IsRegular() && ownerOf(info) == uid {
			files = append(files, info)
		}
	}
	return files
}

func (o outputFolder) describe(files []fs.FileInfo) alarm.TaskOutput {
	output := alarm.TaskOutput{Agent: o.agent.Type, Folder: o.path(), Run: o.agent.RunOfOutput(o.path() + "/" + o.names)}
	output.Project = strings.Split(o.below, "/")[slices.Index(strings.Split(o.agent.TaskOutput, "/"), "*")]
	for _, info := range files {
		output.Size, output.Inodes = output.Size+uint64(info.Size()), append(output.Inodes, inodeOf(info))
		if info.ModTime().After(output.Modified) {
			output.Modified = info.ModTime()
		}
	}
	return output
}

// LargeTaskOutput lists the runs, ended or not, whose task output is enough for an alarm.
func LargeTaskOutput(uid int) (large []alarm.TaskOutput) {
	for _, o := range outputFolders(uid) {
		output := o.describe(o.filesIn(os.DirFS(o.path()), uid))
		if output.Size <= alarm.MuchTaskOutput {
			continue
		}
		if folder, ok := o.open(uid); ok {
			if info, err := folder.Stat("."); err == nil {
				output.Changed = info.ModTime()
				large = append(large, output)
			}
			_ = folder.Close()
		}
	}
	return large
}

// RemoveTaskOutput deletes the output files in a folder that LargeTaskOutput has listed, and nothing else. It leaves those
// that a process has open, and says so in its error. live is a snapshot that ReadUsers has filled in.
func RemoveTaskOutput(name string, live *proc.Snapshot) (freed uint64, err error) {
	all := outputFolders(live.UID)
	i := slices.IndexFunc(all, func(o outputFolder) bool { return o.path() == name })
	if i < 0 {
		return 0, fmt.Errorf("nothing was removed, as %s is no folder of task output", name)
	}
	folder, ok := all[i].open(live.UID)
	if !ok {
		return 0, fmt.Errorf("nothing was removed, as the way to %s leads through a link or another user's folder", name)
	}
	defer func() { _ = folder.Close() }()
	for _, info := range all[i].filesIn(folder.FS(), live.UID) {
		var failure error
		if holder := holderOf(info, live); holder != nil {
			failure = fmt.Errorf("%s was left, as %s (PID %d) has it open", info.Name(), words.Clean(holder.Name), holder.PID)
		} else if failure = folder.Remove(info.Name()); failure == nil {
			freed += uint64(info.Size())
		}
		err = errors.Join(err, failure)
	}
	return freed, err
}

func holderOf(info fs.FileInfo, live *proc.Snapshot) *proc.Process {
	for _, p := range live.Processes {
		if slices.ContainsFunc(p.Files, func(file proc.Descriptor) bool { return file.Kind == proc.Regular && file.Inode == inodeOf(info) }) {
			return p
		}
	}
	return nil
}

// HasChanged reports whether files have come or gone since the output was listed.
func HasChanged(output alarm.TaskOutput) bool {
	info, err := scan.WithTimeout(output.Folder, os.Lstat)
	return err != nil || !info.ModTime().Equal(output.Changed)
}
