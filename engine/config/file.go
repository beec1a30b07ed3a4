package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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

// lineEnds are what some editors end a line with, and TOML does not.
const lineEnds = "\r\v\f\u0085\u2028\u2029"

// storedProject is the one kind of line that may hold an unusual line end, as a part of a folder's name.
var storedProject = lazyRegexp(`^project = ('[^'\r]*'|"(\\.|[^"\r])*")\n$`)

// checkText refuses what a parser would pass over or guess at, such as a whole file that reads as one comment.
func checkText(path string, text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return &settings.Problem{Path: path, Line: number, Cause: errors.New("this is not UTF-8 text: save the file as UTF-8")}
		}
		if i := bytes.IndexAny(bytes.TrimSuffix(line, []byte("\r\n")), lineEnds); i >= 0 && !storedProject().Match(line) {
			end, _ := utf8.DecodeRune(line[i:])
			name := strings.Replace(fmt.Sprintf("%U", end), "U+000D", "CR", 1)
			return &settings.Problem{Path: path, Line: number, Cause: fmt.Errorf("a line ends in %s alone: save the file with LF or CRLF line ends", name)}
		}
	}
	return nil
}

func readText(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		// Taking a broken link for an absent file would silently drop the user's whitelist.
		err = cmp.Or(obstacleTo(path), err)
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
		return nil, errors.New("it is a folder, pipe or device, not a file: move it away, or put the file back")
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

// obstacleTo names the broken link, or the file in place of a folder, that keeps a file from being reached. The file
// itself is none: another program may have made it since it was missed.
func obstacleTo(file string) error {
	for path := file; path != filepath.Dir(path); path = filepath.Dir(path) {
		info, err := os.Stat(path)
		if err == nil && (info.IsDir() || path == file) {
			return nil
		}
		if err == nil {
			return fmt.Errorf("%s is not a folder: move it away, or put the folder back", path)
		}
		if target, err := os.Readlink(path); err == nil {
			return fmt.Errorf("%s is a link to %s, which does not exist: bring that back, or remove the link", path, target)
		}
	}
	return nil
}
