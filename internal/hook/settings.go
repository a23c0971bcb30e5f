package hook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/vion-runtime/vion/internal/durable"
)

const (
	byteOrderMark = "\uFEFF"
	maxSettings   = 8 << 20
	// maxNesting is checked before parsing, which recurses.
	maxNesting = 100_000
)

// A document is a client's settings file, held so that all that is not changed is written back byte for byte.
type document struct {
	// path is the file itself, at the end of any links.
	path     string
	original []byte
	mode     fs.FileMode
	tree     hujson.Value
	// mark, newline and indent are the file's own ways. The last two are empty in a file of one line.
	mark, newline, indent string
}

// load reads a settings file. One that is missing or blank is an empty object.
func load(c *Client, path string) (*document, error) {
	d := &document{path: resolve(path), mode: 0o600}
	info, err := os.Stat(d.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return d, d.parse(c)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxSettings:
		return nil, fmt.Errorf("%s is not a file of at most %d MB", path, maxSettings>>20)
	}
	d.mode = info.Mode().Perm()
	if d.original, err = os.ReadFile(d.path); err != nil {
		return nil, err
	}
	if err := d.parse(c); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

// resolve follows the links in a path, also to a file that does not exist yet.
func resolve(path string) string {
	for range 40 {
		if resolved, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
			return resolved
		}
		dir := resolve(filepath.Dir(path))
		target, err := os.Readlink(path)
		if err != nil {
			return filepath.Join(dir, filepath.Base(path))
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(dir, target)
		}
	}
	return path
}

func (d *document) parse(c *Client) (err error) {
	data, marked := bytes.CutPrefix(bytes.Clone(d.original), []byte(byteOrderMark))
	if marked {
		d.mark = byteOrderMark
	}
	switch {
	case !utf8.Valid(data):
		return errors.New("it is not saved as UTF-8")
	case bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxNesting:
		return fmt.Errorf("it holds more than %d objects and arrays", maxNesting)
	case len(bytes.TrimSpace(data)) == 0:
		data = []byte("{}\n")
	}
	if d.tree, err = hujson.Parse(data); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	strict := data
	if c.comments {
		strict = d.standard()
	}
	// A client ignores settings that it cannot read, and would take either of two equal keys.
	if at, err := syntaxError(strict); err != nil {
		return fmt.Errorf("line %d: %w, which %s does not accept", lineAt(data, int(at)), err, c.Title)
	}
	root, ok := d.tree.Value.(*hujson.Object)
	if !ok {
		return errors.New("line 1: the settings must be a JSON object")
	}
	d.newline, d.indent = "\n", "  "
	if bytes.Contains(data, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(root.Members) > 0 {
		before := string(root.Members[0].Name.BeforeExtra)
		if at := strings.LastIndexByte(before, '\n'); at < 0 {
			d.newline, d.indent = "", ""
		} else if strings.Trim(before[at+1:], " \t") == "" {
			d.indent = before[at+1:]
		}
	}
	return nil
}

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
}

// standard is the document as plain JSON, with every byte at its own offset.
func (d *document) standard() []byte {
	tree := d.tree.Clone()
	tree.Standardize()
	return tree.Pack()
}

func (d *document) bytes() []byte { return append([]byte(d.mark), d.tree.Pack()...) }

func (d *document) save() error {
	if err := durable.MkdirAll(filepath.Dir(d.path), 0o755); err != nil {
		return err
	}
	return durable.WriteFile(d.path, d.bytes(), d.mode)
}

func (d *document) lineStart(depth int) string { return d.newline + strings.Repeat(d.indent, depth) }

// value lays out JSON of our own to stand at a depth.
func (d *document) value(text string, depth int) hujson.Value {
	data := []byte(text)
	if d.newline != "" {
		data, _ = jsontext.AppendFormat(nil, data, jsontext.WithIndent(d.indent)) // it is ours, so it is valid
		data = bytes.ReplaceAll(data, []byte("\n"), []byte(d.lineStart(depth)))
	}
	value, _ := hujson.Parse(data)
	return value
}

// open makes room at the end of an object or array whose items stand at a depth, and returns
// what goes before the new item. A comment at the end stays on the line of what it describes.
func (d *document) open(end *hujson.Extra, depth int) hujson.Extra {
	comments := strings.TrimRight(string(*end), " \t\r\n")
	space, start := string((*end)[len(comments):]), d.lineStart(depth)
	if space == "" {
		space = d.lineStart(depth - 1)
	}
	if start == "" && comments != "" {
		start = "\n"
	}
	*end = hujson.Extra(space)
	return hujson.Extra(comments + start)
}

// shut is the reverse of open: it keeps the comments among the extras of an item that was removed.
func shut(next *hujson.Extra, extras ...hujson.Extra) {
	comments := bytes.TrimRight(slices.Concat(extras...), " \t\r\n")
	if len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
		comments = append(comments, '\n')
	}
	*next = slices.Concat(comments, *next)
}

// member returns the value of a name, which is added with a blank where it is missing.
func (d *document) member(o *hujson.Object, name, blank string, depth int) *hujson.Value {
	if value := find(o, name); value != nil {
		return value
	}
	m := hujson.ObjectMember{Name: hujson.Value{BeforeExtra: d.open(&o.AfterExtra, depth), Value: hujson.String(name)}, Value: d.value(blank, depth)}
	if d.newline != "" {
		m.Value.BeforeExtra = hujson.Extra(" ")
	}
	o.Members = append(o.Members, m)
	return &o.Members[len(o.Members)-1].Value
}

func (d *document) push(a *hujson.Array, text string, depth int) {
	value := d.value(text, depth)
	value.BeforeExtra = d.open(&a.AfterExtra, depth)
	a.Elements = append(a.Elements, value)
}

func find(value hujson.ValueTrimmed, name string) *hujson.Value {
	if o, ok := value.(*hujson.Object); ok {
		for i := range o.Members {
			if o.Members[i].Name.Value.(hujson.Literal).String() == name {
				return &o.Members[i].Value
			}
		}
	}
	return nil
}

// dropElements removes the chosen elements, and reports whether that left the array with nothing, not even a comment.
func dropElements(value *hujson.Value, chosen func(*hujson.Value) bool) (emptied bool) {
	if value == nil || value.Value.Kind() != '[' {
		return false
	}
	a := value.Value.(*hujson.Array)
	for i := len(a.Elements) - 1; i >= 0; i-- {
		if e := &a.Elements[i]; chosen(e) {
			next := &a.AfterExtra
			if i+1 < len(a.Elements) {
				next = &a.Elements[i+1].BeforeExtra
			} else if i > 0 {
				closeUp(&a.Elements[i-1], e)
			}
			shut(next, e.BeforeExtra, e.AfterExtra)
			a.Elements = slices.Delete(a.Elements, i, i+1)
			emptied = len(a.Elements) == 0 && a.AfterExtra.IsStandard()
		}
	}
	return emptied
}

// dropMembers is dropElements for an object.
func dropMembers(value *hujson.Value, chosen func(name string, value *hujson.Value) bool) (emptied bool) {
	o, ok := value.Value.(*hujson.Object)
	if !ok {
		return false
	}
	for i := len(o.Members) - 1; i >= 0; i-- {
		if m := &o.Members[i]; chosen(m.Name.Value.(hujson.Literal).String(), &m.Value) {
			next := &o.AfterExtra
			if i+1 < len(o.Members) {
				next = &o.Members[i+1].Name.BeforeExtra
			} else if i > 0 {
				closeUp(&o.Members[i-1].Value, &m.Value)
			}
			shut(next, m.Name.BeforeExtra, m.Name.AfterExtra, m.Value.BeforeExtra, m.Value.AfterExtra)
			o.Members = slices.Delete(o.Members, i, i+1)
			emptied = len(o.Members) == 0 && o.AfterExtra.IsStandard()
		}
	}
	return emptied
}

// closeUp lets an item become the last. Whatever stood between it and its comma would have that comma kept.
func closeUp(last, removed *hujson.Value) {
	removed.AfterExtra, last.AfterExtra = slices.Concat(last.AfterExtra, removed.AfterExtra), nil
}
