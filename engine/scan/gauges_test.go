package scan

import (
	"os"
	"path/filepath"
	"testing"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu/xnutest"
)

func TestAMacsGauges(t *testing.T) {
	mac := xnutest.New(501)
	system := macOS{mac.Reader()}
	if ram := system.ram(); ram != (proc.RAM{}) {
		t.Errorf("with nothing readable: %+v", ram)
	}
	mac.Numbers = map[string]int{
		"hw.memsize": 100 << 30, "kern.memorystatus_level": 7, "kern.memorystatus_vm_pressure_level": 4, "vm.pagesize": 16 << 10,
		"vm.page_pageable_internal_count": 1 << 16, "vm.compressor_input_bytes": 5 << 30, "kern.maxprocperuid": 3, "kern.tty.ptmx_max": 511,
	}
	if ram := system.ram(); ram != (proc.RAM{Total: 100 << 30, Available: 7 << 30, Taken: 6 << 30, Critical: true}) {
		t.Errorf("%+v", ram)
	}
	if limit := system.terminalQuota().Limit; limit != 511 {
		t.Errorf("the limit on terminals is %d", limit)
	}

	host := mac.Job("/opt/host")
	host.Files[1], host.Files[3] = mac.Log("/tmp/log"), xnutest.Device("/dev/ptmx", 15<<24)
	host.Fork().Zombie = true
	table, err := system.table(true)
	if err != nil {
		t.Fatal(err)
	}
	snapshot := proc.NewSnapshot(proc.Moment{}, 501, 0, table)
	if quota := system.processQuota(snapshot, nil); quota != (proc.Quota{Used: 2, Limit: 3}) || snapshot.Zombies[host.PID] != 1 {
		t.Errorf("%+v, zombies %v", quota, snapshot.Zombies)
	}
	p := snapshot.ByPID(host.PID)
	if files := system.outputs(p); len(files) != 1 || files[0].Path != "/tmp/log" {
		t.Errorf("its outputs are %+v", files)
	}
	if err := system.descriptors(p); err != nil || !p.File(3).Master || p.File(0).Master {
		t.Errorf("%+v: %v", p.Files, err)
	}
}

func TestTerminalsAreCountedByName(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"ttys000", "ttys017", "ttys0", "ptmx"} {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if quota := terminalsIn(folder, "ttys[0-9][0-9][0-9]", 511); quota != (proc.Quota{Used: 2, Limit: 511}) {
		t.Errorf("%+v", quota)
	}
}
