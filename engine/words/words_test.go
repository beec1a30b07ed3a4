package words

import (
	"testing"
	"time"
)

func TestWords(t *testing.T) {
	for _, test := range [][2]string{
		{Clean("a\x1b[1m\nb\u202ec\xffé"), "a\ufffd[1m b\ufffdc\ufffdé"},
		{Clip("héllo", 5), "héllo"},
		{Clip("héllo!", 5), "héll…"},
		{Span(-time.Second), "0 s"},
		{Span(59 * time.Second), "59 s"},
		{Span(12*time.Minute + 59*time.Second), "12 min"},
		{Span(47 * time.Hour), "47 h"},
		{Span(72 * time.Hour), "3 d"},
		{Bytes(640 << 10), "640 KB"},
		{Bytes(999 << 20), "999 MB"},
		{Bytes(1434 << 20), "1.4 GB"},
		{Count(1, "process"), "1 process"},
		{Count(0, "process"), "0 processes"},
		{Count(2, "tree"), "2 trees"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}
