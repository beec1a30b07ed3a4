package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"agentreaper/engine/settings"
)

const maxFileBytes = 256 << 10

// ReadText returns a settings file as UTF-8. It never waits on a FIFO, and refuses a file past the size limit.
func ReadText(path string) ([]byte, error) {
	text, err := readText(path)
	if err == nil {
		return text, checkText(path, text)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return nil, &settings.Problem{Path: path, Cause: err}
}

// checkText refuses what a parser would pass over or guess at, such as a whole file that reads as one comment.
func checkText(path string, text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return &settings.Problem{Path: path, Line: number, Cause: errors.New("this is not UTF-8 text: save the file as UTF-8")}
		}
		if bytes.IndexByte(bytes.TrimSuffix(line, []byte("\r\n")), '\r') >= 0 {
			return &settings.Problem{Path: path, Line: number, Cause: errors.New("a line ends in CR alone: save the file with LF or CRLF line ends")}
		}
	}
	return nil
}

func readText(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		// Taking a broken link for an absent file would silently drop the user's whitelist.
		if target, err := os.Readlink(path); err == nil {
			return nil, fmt.Errorf("it is a link to %s, which does not exist", target)
		}
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is a folder, pipe or device, not a file")
	}
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > maxFileBytes {
		return nil, fmt.Errorf("it is over the limit of %d KB", maxFileBytes>>10)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}

// Version identifies the state of both files. Compare two with ==.
type Version [2]fileVersion

type fileVersion struct {
	failure error
	inode   uint64
	size    int64
	changed unix.Timespec // unlike the time of modification, it also moves on chmod, and `cp -p` cannot keep it
}

// Stamp returns a value that changes when either file does. Take it before Load, so that no change is missed.
func Stamp(paths Paths) Version {
	var version Version
	for i, path := range paths.files() {
		var stat unix.Stat_t
		err := unix.Stat(path, &stat)
		if err != nil {
			_ = unix.Lstat(path, &stat) // a broken link is an error, and no file is not
		}
		version[i] = fileVersion{failure: err, inode: stat.Ino, size: stat.Size, changed: stat.Ctim}
	}
	return version
}

// files are the two settings files, in the order in which they are read.
func (p Paths) files() [2]string { return [2]string{p.ConfigFile(), p.ChoicesFile()} }
