package scan

import (
	"bytes"
	"errors"

	"agentreaper/engine/proc"
)

var errBadStat = errors.New("malformed /proc/PID/stat")

// stat is what is used of Linux's /proc/PID/stat.
type stat struct {
	pid, parent, group, session int
	name                        string
	state                       byte
	tty                         proc.Device
	kernel, foreground, exiting bool
	threads                     uint64
	ticks, start, pages         uint64
	childFaults                 uint64 // of the children that it has waited for: even the briefest has some
}

func (s *stat) parse(line []byte) error {
	// The name may hold spaces and brackets, so it ends at the last bracket.
	opening, closing := bytes.IndexByte(line, '('), bytes.LastIndexByte(line, ')')
	if opening < 1 || closing < opening || closing+4 > len(line) {
		return errBadStat
	}
	// The fields are numbered as in proc(5). Those that can be negative are not used, and come out as 0.
	const state, lastUsed, kernelThread, exiting = 3, 24, 0x00200000, 0x4
	var field [lastUsed + 1]uint64
	number := state
	// An iterator would move the caller's buffer to the heap.
	for rest := line[closing+2:]; len(rest) > 0 && number <= lastUsed; number++ {
		var text []byte
		text, rest, _ = bytes.Cut(rest, []byte{' '})
		field[number], _ = decimal(text)
	}
	pid, ok := decimal(line[:opening-1])
	if !ok || number <= lastUsed {
		return errBadStat
	}
	name := s.name
	if name != string(line[opening+1:closing]) {
		name = string(line[opening+1 : closing])
	}
	*s = stat{
		pid: int(pid), name: name, state: line[closing+2],
		parent: int(field[4]), group: int(field[5]), session: int(field[6]), tty: proc.Device(field[7]),
		exiting: field[9]&exiting != 0 && line[closing+2] != 'Z',
		kernel:  field[9]&kernelThread != 0, threads: field[20], start: field[22], pages: field[24],
		childFaults: field[11],
		foreground:  field[8] != 0 && field[8] == field[5],
		// The time of children that it has waited for counts too, or a loop of short commands would look idle.
		ticks: field[14] + field[15] + field[16] + field[17],
	}
	return nil
}

// decimal is strconv.ParseUint for bytes, without the allocation that its errors cost.
func decimal(text []byte) (uint64, bool) {
	var n uint64
	for _, digit := range text {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		n = 10*n + uint64(digit-'0')
	}
	return n, len(text) > 0
}
