package xnu

import "agentreaper/engine/proc"

// criticalPressure is what kern.memorystatus_vm_pressure_level says when memory is running out. The level below it, a
// warning, is the everyday state of many small Macs.
const criticalPressure = 4

// number reads a sysctl of 32 or 64 bits. It is zero if the system has none of that name.
func (r *Reader) number(name string) uint64 {
	value := make(record, 8)
	if _, err := r.kernel.SysctlByName(name, value); err != nil {
		return 0
	}
	return value.u64(0)
}

// RAM reads the state of the machine's memory. The percentage that macOS calls free counts every page that it could
// still compress, and hardly moves while a program grows. So Taken is counted apart from it.
func (r *Reader) RAM() proc.RAM {
	total, percentFree := r.number("hw.memsize"), r.number("kern.memorystatus_level")
	if percentFree == 0 {
		percentFree = 100 // it could not be read, and a real shortage shows as pressure
	}
	return proc.RAM{
		Total: total, Available: total / 100 * percentFree,
		Taken:    r.number("vm.page_pageable_internal_count")*r.number("vm.pagesize") + r.number("vm.compressor_input_bytes"),
		Critical: r.number("kern.memorystatus_vm_pressure_level") >= criticalPressure,
	}
}

// ProcessLimit is the most processes that one user may have, or zero if that cannot be read.
func (r *Reader) ProcessLimit() int { return int(r.number("kern.maxprocperuid")) }

// TerminalLimit is the most pseudo-terminals that the machine may have, or zero if that cannot be read.
func (r *Reader) TerminalLimit() int { return int(r.number("kern.tty.ptmx_max")) }

// Outputs returns those of a process's stdout and stderr that are regular files.
func (r *Reader) Outputs(p *proc.Process) (files []proc.Descriptor) {
	for fd := 1; fd <= 2; fd++ {
		if file, _ := r.describe(p, fd, typeNode); file.Kind == proc.Regular {
			file.FD = fd
			files = append(files, file)
		}
	}
	return files
}
