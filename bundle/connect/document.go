package connect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A file of the user's is edited in place, by offsets. Decoding and encoding it would reorder its keys, and respell
// its numbers and strings.

// node is one JSON value in a document.
type node struct {
	key string // if it is a member of an object
	// The value is at start:end. Its key, if it has one, begins at lead.
	lead, start, end int
	opening          json.Delim // zero unless it is an object or an array
	members          []node
}

// document is a JSON text with its outline.
type document struct {
	text []byte
	root node
}

func parse(text []byte) (document, error) {
	var raw json.RawMessage
	err := json.Unmarshal(text, &raw)
	fault, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case bytes.HasPrefix(text, []byte("\uFEFF")):
		return document{}, errors.New("it begins with a byte order mark, which JSON does not allow: save it as plain UTF-8")
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return document{}, errors.New("it is not UTF-8 text: save it as that")
	case isSyntax:
		return document{}, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(text[:max(fault.Offset-1, 0)], []byte("\n")), err)
	case err != nil:
		return document{}, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	root, err := outline(decoder, text)
	return document{text, root}, err
}

// nextToken is the offset of the token that the decoder reads next.
func nextToken(decoder *json.Decoder, text []byte) int {
	return len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n,:"))
}

func outline(decoder *json.Decoder, text []byte) (node, error) {
	n := node{start: nextToken(decoder, text)}
	token, err := decoder.Token()
	n.opening, _ = token.(json.Delim)
	for err == nil && n.opening != 0 && decoder.More() {
		lead, key := nextToken(decoder, text), ""
		if n.opening == '{' {
			token, err = decoder.Token()
			key, _ = token.(string)
		}
		member, memberErr := outline(decoder, text)
		member.key, member.lead, err = key, lead, errors.Join(err, memberErr)
		n.members = append(n.members, member)
	}
	if err == nil && n.opening != 0 {
		_, err = decoder.Token()
	}
	n.end = int(decoder.InputOffset())
	return n, err
}

// index is the position of the member with a key, or -1.
func (n node) index(key string) int {
	return slices.IndexFunc(n.members, func(member node) bool { return n.opening == '{' && member.key == key })
}

// get returns the member with a key, or the zero value.
func (n node) get(key string) node {
	if i := n.index(key); i >= 0 {
		return n.members[i]
	}
	return node{}
}

func (d document) raw(n node) []byte { return d.text[n.start:n.end] }

// compact is a value without its spaces.
func (d document) compact(n node) string {
	var compacted bytes.Buffer
	_ = json.Compact(&compacted, d.raw(n)) // it has been parsed
	return compacted.String()
}

// with returns the text with a value added to the end of a container, in the file's own layout. Nothing else moves,
// so that without undoes it exactly.
func (d document) with(container node, depth int, key, value string) []byte {
	newline, indent := "\n", "  "
	if bytes.Contains(d.text, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(d.root.members) > 0 {
		if _, used, onOwnLine := strings.Cut(string(d.text[d.root.start:d.root.members[0].lead]), "\n"); onOwnLine {
			indent = strings.Trim(used, "\r\n")
		}
	}
	var laidOut bytes.Buffer
	_ = json.Indent(&laidOut, []byte(value), strings.Repeat(indent, depth+1), indent) // the value is this program's own
	added := "\n" + strings.Repeat(indent, depth+1)
	if key != "" {
		added += `"` + key + `": `
	}
	added += laidOut.String()
	at := container.start + 1
	if len(container.members) > 0 {
		at, added = container.members[len(container.members)-1].end, ","+added
	}
	return slices.Concat(d.text[:at], []byte(strings.ReplaceAll(added, "\n", newline)), d.text[at:])
}

// without returns the text with one member of a container taken out.
func (d document) without(container node, i int) []byte {
	from, to := container.start+1, container.members[i].end
	switch {
	case i > 0:
		from = container.members[i-1].end
	case len(container.members) > 1:
		from, to = container.members[0].lead, container.members[1].lead
	}
	return slices.Concat(d.text[:from], d.text[to:])
}
