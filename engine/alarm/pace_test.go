package alarm

import (
	"testing"
	"time"

	"agentreaper/engine/proc"
)

const mb, gb = 1 << 20, 1 << 30

func TestARunawayIsLookedAtSoonAfterItPassesTheLimit(t *testing.T) {
	for _, limit := range []uint64{100 * mb, gb, 6 * gb, 32 * gb} {
		for _, rate := range []uint64{200 * mb, gb} {
			var elapsed time.Duration
			size := func() uint64 { return uint64(elapsed.Seconds() * float64(rate)) }
			ram := func() proc.RAM { return proc.RAM{Total: 128 * gb, Available: 100*gb - size(), Taken: size()} }
			for size() <= limit {
				pace := newPace(limit-size(), limit, ram())
				for elapsed += pace.Wait(); !pace.CallsForLook(ram()); {
					elapsed += pace.Wait()
				}
			}
			if late := float64(size()-limit) / float64(rate); late > 2.5 {
				t.Errorf("limit %d MB, %d MB a second: seen %.1f s late", limit/mb, rate/mb, late)
			}
		}
	}
}

func TestReadingsComeFasterAsMemoryShrinksAndAloneCauseNoLook(t *testing.T) {
	for available, want := range map[uint64]time.Duration{30 * gb: 11 * time.Second, 7 * gb: 4 * time.Second, 2 * gb: time.Second} {
		ram := proc.RAM{Total: 40 * gb, Available: available, Taken: gb}
		pace := newPace(10*gb, 10*gb, ram)
		if pace.Wait() != want || pace.CallsForLook(ram) {
			t.Errorf("with %d GB available it waits %v", available/gb, pace.Wait())
		}
	}
}

func TestTheStartOfAShortageCallsForALook(t *testing.T) {
	ram := proc.RAM{Total: 16 * gb, Available: 8 * gb}
	pace := newPace(4*gb, 4*gb, ram)
	ram.Critical = true
	if !pace.CallsForLook(ram) {
		t.Error("it does not")
	}
}
