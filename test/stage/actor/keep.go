package main

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/test/stage/script"
)

// keep starts each script that is named on stdin. Stdin ends when the world is closed or its program is killed, and
// then keep ends all that was started and removes the world's folder.
func keep(world string, adopt bool) error {
	if adopt {
		if err := adoptOrphans(); err != nil {
			return err
		}
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	go func() {
		for range exits {
			collectChildren()
		}
	}()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		_ = withScript(lines.Text(), spawn) // the failure is in the script's report
	}
	defer remove(world)
	return endAll(world)
}

func endAll(world string) error {
	closed := script.ProcessList(world) + ".closed"
	if err := os.Rename(script.ProcessList(world), closed); err != nil {
		return err
	}
	enrolled, err := script.ReadProcessList(closed)
	if err != nil {
		return err
	}
	now, err := scan.Table()
	if err != nil {
		return err
	}
	roots := now.Children(now.ByPID(now.Self))
	for _, id := range enrolled {
		if p := now.Find(id); p != nil {
			roots = append(roots, p)
		}
	}
	var all stop.Tree
	for _, root := range roots {
		all.Members = append(all.Members, now.Tree(root, nil)...)
	}
	if survivors := stop.All(now, []stop.Tree{all}, 0)[0].Survivors; len(survivors) > 0 {
		return fmt.Errorf("staged processes outlived their world: %v", survivors)
	}
	return nil
}

// remove first opens up the folders that a test has locked.
func remove(world string) {
	_ = filepath.WalkDir(world, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	// What root has left in a folder of its own cannot go now. World.Close removes it.
	_ = os.RemoveAll(world)
}
