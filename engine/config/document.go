package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"agentreaper/engine/mask"
	"agentreaper/engine/settings"
	"agentreaper/engine/words"
)

// document is a settings file as it was written. Decoding into structs would lose the line of each value.
type document struct {
	path   string
	source string
	top    block
	blocks []block
}

// block is one [[name]] with its fields, or the fields before the first.
type block struct {
	name   string
	line   int
	fields []field
}

// field is one `key = value`.
type field struct {
	key    string
	value  string
	quoted bool
	line   int
}

func text(key, value string) field { return field{key: key, value: value, quoted: true} }

// set adds a field, or replaces the one with the same key.
func (b *block) set(f field) {
	if i := b.index(f.key); i >= 0 {
		b.fields[i] = f
	} else {
		b.fields = append(b.fields, f)
	}
}

func (b *block) equal(other block) bool {
	return b.name == other.name &&
		slices.EqualFunc(b.fields, other.fields, func(x, y field) bool { return x.key == y.key && x.value == y.value })
}

func (b *block) index(key string) int {
	return slices.IndexFunc(b.fields, func(f field) bool { return f.key == key })
}

// field returns the field with that key, or an empty one.
func (b *block) field(key string) field {
	if i := b.index(key); i >= 0 {
		return b.fields[i]
	}
	return field{}
}

func (d document) empty() bool { return len(d.top.fields)+len(d.blocks) == 0 }

// readDocuments reads config.toml and choices.toml.
func readDocuments(paths Paths) (docs [2]document, err error) {
	for i, path := range paths.files() {
		if docs[i], err = readDocument(paths, path); err != nil {
			break
		}
	}
	return docs, err
}

// readDocument takes a missing file for an empty one, unless it has been lost.
func readDocument(paths Paths, path string) (document, error) {
	source, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return document{path: path}, checkMissing(paths, path)
	}
	if err == nil && len(bytes.TrimSpace(source)) == 0 {
		err = checkEmptied(paths, path)
	}
	if err != nil {
		return document{}, err
	}
	doc, err := parseDocument(path, source)
	if err == nil {
		doc.source = string(source)
		noteSeen(paths, doc)
	}
	return doc, err
}

// parseDocument checks the syntax and every name, and leaves the values to the loader.
func parseDocument(path string, source []byte) (document, error) {
	doc, counts := document{path: path}, map[string]int{}
	current, line, counted := &doc.top, 1, 0
	var parser unstable.Parser
	parser.Reset(source)
	for parser.NextExpression() {
		node := parser.Expression()
		written, offset := nameOf(node)
		name := respell(written, "_")
		line, counted = line+bytes.Count(source[counted:offset], []byte("\n")), offset
		var err error
		if node.Kind == unstable.KeyValue {
			err = current.addField(name, node.Value(), line)
		} else {
			counts[name]++
			err = checkBlockName(name, node.Kind == unstable.ArrayTable, counts[name])
			doc.blocks = append(doc.blocks, block{name: name, line: line})
			current = &doc.blocks[len(doc.blocks)-1]
		}
		if err != nil && mask.Text(written) != written {
			err = errors.New("this is no setting: it may be a piece of a pattern, which must be on one line")
		}
		if err != nil {
			return document{}, &settings.Problem{Path: path, Line: line, Cause: err}
		}
	}
	if parser.Error() != nil {
		return document{}, syntaxProblem(path, source, parser.Error())
	}
	return doc, nil
}

// nameOf returns the key of a field or a heading, and where it starts.
func nameOf(node *unstable.Node) (name string, offset int) {
	var parts []string
	for key := node.Key(); key.Next(); {
		parts, offset = append(parts, string(key.Node().Data)), int(key.Node().Raw.Offset)
	}
	return strings.Join(parts, "."), offset
}

func (b *block) addField(key string, value *unstable.Node, line int) error {
	if err := checkKey(b.name, key); err != nil {
		return err
	}
	if i := b.index(key); i >= 0 {
		return fmt.Errorf("%s is already set on line %d", key, b.fields[i].line)
	}
	if value.Kind == unstable.Array || value.Kind == unstable.InlineTable {
		return fmt.Errorf("%s takes one value, not a list", key)
	}
	b.fields = append(b.fields, field{key, string(value.Data), value.Kind == unstable.String, line})
	return nil
}

// syntaxProblem names the slip behind a syntax error, where the line shows one. It never quotes the line, which may
// hold a secret.
func syntaxProblem(path string, source []byte, err error) error {
	number, line := 0, ""
	if failed, ok := errors.AsType[*unstable.ParserError](err); ok {
		// The highlight is a part of source, so what it lacks in capacity is its offset.
		offset := min(max(cap(source)-cap(failed.Highlight), 0), len(source))
		number = 1 + bytes.Count(source[:offset], []byte("\n"))
		line = strings.Split(string(source), "\n")[number-1]
	}
	line, _, _ = strings.Cut(line, " #")
	_, value, isField := strings.Cut(line, "=")
	value = strings.TrimSpace(value)
	switch {
	case CheckTyping(line) != nil:
		err = CheckTyping(line)
	case strings.HasPrefix(line, "```"):
		err = errors.New("this is a code fence, as a chat or a README has: remove the line")
	case strings.HasPrefix(value, `"`) && strings.Contains(value, `\`):
		err = errors.New(singleQuoteAdvice)
	case isField && !strings.ContainsAny(value, `"'`):
		err = errors.New(`not a value: put text and lengths of time in quotes, as in "15m", ` +
			`and write numbers as 2000 or 2.5, and true and false in lower case`)
	default:
		err = fmt.Errorf("not valid TOML: %s", words.Clean(err.Error()))
	}
	return &settings.Problem{Path: path, Line: number, Cause: err}
}

const singleQuoteAdvice = `a backslash has a meaning of its own inside double quotes: use single ones, as in '\bvite\d'`

// render writes the document under a comment. The library does the quoting, so any text stays text.
func (d document) render(comment string) ([]byte, error) {
	out := bytes.NewBufferString(comment)
	for _, b := range append([]block{d.top}, d.blocks...) {
		if b.name != "" {
			fmt.Fprintf(out, "\n[[%s]]\n", b.name)
		} else if len(b.fields) > 0 {
			out.WriteString("\n")
		}
		for _, f := range b.fields {
			if !f.quoted {
				fmt.Fprintf(out, "%s = %s\n", f.key, f.value)
			} else if strings.ToValidUTF8(f.value, "") != f.value {
				return nil, fmt.Errorf("the %s is not UTF-8 text, which a settings file cannot hold", f.key)
			} else if err := toml.NewEncoder(out).Encode(map[string]string{f.key: f.value}); err != nil {
				return nil, err
			}
		}
	}
	return out.Bytes(), nil
}
