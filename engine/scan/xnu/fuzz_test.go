package xnu

import (
	"bytes"
	"slices"
	"testing"

	"agentreaper/engine/proc"
)

func FuzzStartup(f *testing.F) {
	f.Add([]byte("\x02\x00\x00\x00/bin/sh\x00sh\x00-c\x00PATH=/bin\x00"))
	f.Add([]byte("\x02\x00\x00\x00/n/node\x00a title\x00A=b\x00C=d\x00"))
	f.Add([]byte("\xff\xff\xff\x7fx\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := decodeStartup(data)
		if err == nil && (!bytes.HasSuffix(data, s.environment) || 4+len(s.path)+len(s.arguments)+len(s.environment) > len(data)) {
			t.Errorf("the parts overlap: %q", s)
		}
	})
}

func FuzzDepartures(f *testing.F) {
	endpoints, progress := make(record, 104), make(record, 204)
	endpoints[0], endpoints[4], progress[0], progress[4], progress[36] = 104, 0x10, 204, 0x20, 10
	f.Add([]byte(slices.Concat(endpoints, progress)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for port, count := range decodeDepartures(data) {
			if count > 2*len(data)/progressSize {
				t.Errorf("%d clients of port %d in %d bytes", count, port, len(data))
			}
		}
	})
}

func FuzzRecords(f *testing.F) {
	f.Add(bytes.Repeat([]byte{0xff}, fileSize))
	socket := make(record, socketSize)
	socket[socketType], socket[socketKind], socket[socketState+1] = stream, kindUnix, isDisconnected>>8
	f.Add([]byte(socket))
	f.Fuzz(func(t *testing.T, data []byte) {
		sized := func(size int) record {
			r := make(record, size)
			copy(r, data)
			return r
		}
		var p proc.Process
		if hungUp := decodeRow(sized(rowSize), &p); len(p.Name) > nameSize || hungUp && p.TTY != 0 {
			t.Errorf("row %+v, hung up %v", p, hungUp)
		}
		for _, file := range []proc.Descriptor{decodePipe(sized(pipeSize)), decodeSocket(sized(socketSize)), decodeFile(sized(fileSize))} {
			if file.IsDead() && (file.Peer != 0 || file.Kind == proc.Terminal) {
				t.Errorf("dead without evidence: %+v", file)
			}
		}
	})
}

func TestBlankRecordsBreakNothing(t *testing.T) {
	socket := make(record, socketSize)
	socket[socketType], socket[socketKind] = stream, kindUnix
	for _, file := range []proc.Descriptor{decodePipe(make(record, pipeSize)), decodeSocket(socket)} {
		if file.IsDead() {
			t.Errorf("got %+v", file)
		}
	}
}
