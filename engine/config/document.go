package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"agentreaper/engine/settings"
	"agentreaper/engine/words"
)

// document is a settings file as it was written. Decoding into structs would lose the line of each value.
type document struct {
	path   string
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

// readDocument takes a missing file for an empty one.
func readDocument(path string) (document, error) {
	source, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return document{path: path}, nil
	}
	if err != nil {
		return document{}, err
	}
	return parseDocument(path, source)
}

// parseDocument checks the syntax and every name, and leaves the values to the loader.
func parseDocument(path string, source []byte) (document, error) {
	doc, counts := document{path: path}, map[string]int{}
	current, line, counted := &doc.top, 1, 0
	var parser unstable.Parser
	parser.Reset(source)
	for parser.NextExpression() {
		node := parser.Expression()
		name, offset := nameOf(node)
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
		if err != nil {
			return document{}, &settings.Problem{Path: path, Line: line, Cause: err}
		}
	}
	if parser.Error() != nil {
		return document{}, syntaxProblem(path, source, parser.Error())
	}
	return doc, nil
}

// nameOf returns the key of a field or a heading in its usual spelling, and where it starts.
func nameOf(node *unstable.Node) (name string, offset int) {
	var parts []string
	for key := node.Key(); key.Next(); {
		parts, offset = append(parts, string(key.Node().Data)), int(key.Node().Raw.Offset)
	}
	return respell(strings.Join(parts, "."), "_"), offset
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

// syntaxProblem names the habit behind a syntax error, where the line shows one. It never quotes the line, which may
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

// CheckTyping names a character that a word processor or a web page put in place of the one that was meant.
func CheckTyping(line string) error {
	switch {
	case strings.ContainsAny(line, settings.CurlyQuotes):
		return errors.New("it has curly quotes: use straight ones")
	case strings.ContainsFunc(line, isOddSpace):
		return errors.New("it has a non-breaking or invisible space: type it again")
	default:
		return nil
	}
}

const singleQuoteAdvice = `a backslash has a meaning of its own inside double quotes: use single ones, as in '\bvite\d'`

func isOddSpace(r rune) bool {
	return r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r))
}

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
