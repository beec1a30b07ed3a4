package alarm

import (
	"time"

	"agentreaper/engine/proc"
)

const (
	// fastestGrowth is what one command is taken to be able to fill in a second.
	fastestGrowth = 1 << 30
	// everydayRise is too little to be worth a look: any browser takes as much now and then.
	everydayRise = 256 << 20
)

// Pace decides, between two looks, when the machine's memory is read and when it calls for the next look. No job can
// reach the limit unless programs take that much memory, and reading the total costs a hundredth of a look.
type Pace struct {
	last proc.RAM
	// room is what could be taken at the last look before an alarm might be due, and risen what has been taken since.
	room, least, risen uint64
}

// newPace begins at a look, when the largest job is headroom short of the limit.
func newPace(headroom, limit uint64, ram proc.RAM) Pace {
	room := min(headroom, ram.Available-min(ram.Available, ram.Total/shortPart))
	return Pace{last: ram, room: room, least: min(everydayRise, limit/2)}
}

// Wait is the time until the next reading. It shrinks with the room that is left, down to a second.
func (p *Pace) Wait() time.Duration {
	left := p.room - min(p.room, p.risen)
	return Sample + time.Duration(float64(left)/fastestGrowth*float64(time.Second))
}

// CallsForLook takes a reading. Only rises add up, so that what one program frees does not hide for long what another takes.
func (p *Pace) CallsForLook(ram proc.RAM) bool {
	turned := isShort(ram) != isShort(p.last)
	p.risen, p.last = p.risen+ram.Taken-min(ram.Taken, p.last.Taken), ram
	return turned || p.risen > max(p.room/2, p.least)
}
