package tidy

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// segment is a piece of System V shared memory, which outlives its creator until someone removes it.
type segment struct {
	id         int
	size       uint64
	creator    int // a PID
	creatorUID int
	lastUser   int // the PID that last attached or detached it
	attached   int
	changed    int64 // when it was made or its permissions were set, in Unix seconds
	doomed     bool  // already marked to go with its last user
}

func (p Planner) segmentsOf(members []*proc.Process) []Item {
	// A segment's time is in whole seconds, and a process's start is worked out from the time of the boot.
	const rounding = 2 * time.Second
	var items []Item
	for _, s := range p.segments {
		for _, member := range members {
			// One from before the member started was made by an earlier process with its PID.
			if !s.doomed && s.creator == member.PID && s.creatorUID == member.UID && s.changed >= member.Started.Add(-rounding).Unix() {
				items = append(items, Item{kind: sharedMemory, segment: s, uid: member.UID})
			}
		}
	}
	return items
}

func (i Item) removeSegment(live *proc.Snapshot) bool {
	unused := slices.ContainsFunc(listSegments(), func(now segment) bool {
		same := now.id == i.segment.id && now.creator == i.segment.creator && now.changed == i.segment.changed
		return same && now.attached == 0 && live.ByPID(now.creator) == nil && (now.lastUser == 0 || live.ByPID(now.lastUser) == nil)
	})
	if !unused {
		return false
	}
	_, err := unix.SysvShmCtl(i.segment.id, unix.IPC_RMID, nil)
	return err == nil
}

// parseLinuxSegments reads /proc/sysvipc/shm.
func parseLinuxSegments(table string) []segment {
	const destroyBit = 0o1000
	var segments []segment
	for line := range strings.Lines(table) {
		var s segment
		var mode, unused int64
		_, err := fmt.Sscanf(line, "%d %d %o %d %d %d %d %d %d %d %d %d %d %d",
			&unused, &s.id, &mode, &s.size, &s.creator, &s.lastUser, &s.attached, &unused, &unused, &s.creatorUID, &unused, &unused, &unused, &s.changed)
		if err == nil {
			s.doomed = mode&destroyBit != 0
			segments = append(segments, s)
		}
	}
	return segments
}

// xnu's struct user_shmid_ds, which is packed to four bytes.
const (
	segmentSize = 76

	segmentCreatorUID, segmentMode, segmentSequence, segmentBytes    = 8, 16, 18, 24
	segmentLastUser, segmentCreator, segmentAttached, segmentChanged = 32, 36, 40, 60
)

type darwinSegment [segmentSize]byte

// decode reads the segment in a slot of the kernel's table.
func (record *darwinSegment) decode(slot int) segment {
	const removedBit = 0x400
	order := binary.LittleEndian
	return segment{
		id:         int(order.Uint16(record[segmentSequence:]))<<16 | slot,
		size:       order.Uint64(record[segmentBytes:]),
		creator:    int(order.Uint32(record[segmentCreator:])),
		creatorUID: int(order.Uint32(record[segmentCreatorUID:])),
		lastUser:   int(order.Uint32(record[segmentLastUser:])),
		attached:   int(order.Uint16(record[segmentAttached:])),
		changed:    int64(order.Uint64(record[segmentChanged:])),
		doomed:     order.Uint16(record[segmentMode:])&removedBit != 0,
	}
}
