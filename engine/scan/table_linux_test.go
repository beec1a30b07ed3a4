package scan

import (
	"bufio"
	"fmt"
	"os/exec"
	"testing"
)

func TestACheapScanSeesThatAParentHasEnded(t *testing.T) {
	// The child ends by itself once the test closes its pipe.
	parent := exec.Command("/bin/sh", "-c", "exec 3<&0; cat <&3 & echo $!; wait")
	input, _ := parent.StdinPipe()
	output, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	var child int
	if _, err := fmt.Fscan(bufio.NewReader(output), &child); err != nil {
		t.Fatal(err)
	}
	system := new(procfs)
	scan := func() *row {
		// The child's turn among the routine readings must not be what shows the change.
		if system.scans > 0 && (system.scans+1)%refreshEvery == child%refreshEvery {
			system.scans++
		}
		if _, err := system.table(false); err != nil {
			t.Fatal(err)
		}
		return system.rows[child]
	}
	scan()
	if r := scan(); r.parent != parent.Process.Pid || r.readAt == system.scans {
		t.Fatalf("an unchanged process should not be read again: %+v in scan %d", r, system.scans)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_, _ = parent.Process.Wait() // unlike parent.Wait, this leaves the child's pipe open
	if r := scan(); r.parent == parent.Process.Pid || system.rows[parent.Process.Pid] != nil {
		t.Errorf("the parent's end was missed: %+v", r)
	}
}
