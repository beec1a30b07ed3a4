package cli

import (
	"fmt"

	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"

	"agentreaper/app/view"
	"agentreaper/engine/words"
)

// machine is the host's load and memory. It is only displayed, so a figure that cannot be read stays zero.
type machine struct {
	Load        [3]float64 `json:"load"`
	MemoryUsed  uint64     `json:"memory_used_bytes"`
	MemoryTotal uint64     `json:"memory_total_bytes"`
	SwapUsed    uint64     `json:"swap_used_bytes"`
	SwapTotal   uint64     `json:"swap_total_bytes"`
}

func readMachine() (m machine) {
	if average, err := load.Avg(); err == nil {
		m.Load = [3]float64{average.Load1, average.Load5, average.Load15}
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		m.MemoryUsed, m.MemoryTotal = memory.Used, memory.Total
	}
	if swap, err := mem.SwapMemory(); err == nil {
		m.SwapUsed, m.SwapTotal = swap.Used, swap.Total
	}
	return m
}

func (m machine) String() string {
	swap := "no swap"
	if m.SwapTotal > 0 {
		swap = "swap " + words.Bytes(m.SwapUsed) + " of " + words.Bytes(m.SwapTotal)
	}
	return view.Join(
		fmt.Sprintf("load %.2f %.2f %.2f", m.Load[0], m.Load[1], m.Load[2]),
		"memory "+words.Bytes(m.MemoryUsed)+" of "+words.Bytes(m.MemoryTotal),
		swap,
	)
}
