package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
)

// A tableFinder turns the end of a paragraph into a table. goldmark has one, but
// importing it compiles its whole package's patterns at every start, a tenth of a hook call.
type tableFinder struct{}

func (tableFinder) Transform(p *ast.Paragraph, reader gmtext.Reader, _ parser.Context) {
	source, lines := reader.Source(), p.Lines()
	rule, width := 0, 0
	for width == 0 && rule+1 < lines.Len() {
		rule++
		width = ruleWidth(source, lines.At(rule))
	}
	if width == 0 || len(cells(source, lines.At(rule-1))) > width {
		return
	}
	table := tables.NewTable()
	table.SetPos(lines.At(rule - 1).Start)
	table.AppendChild(table, tables.NewTableHeader(row(source, lines.At(rule-1), width)))
	for _, line := range lines.Sliced(rule+1, lines.Len()) {
		table.AppendChild(table, row(source, line, width))
	}
	parent := p.Parent()
	parent.InsertAfter(parent, p, table)
	if lines.SetSliced(0, rule-1); lines.Len() == 0 {
		parent.RemoveChild(parent, p)
	}
}

// ruleWidth counts the columns of the row of dashes under a header. Any other line has none.
func ruleWidth(source []byte, line gmtext.Segment) int {
	if text := line.Value(source); len(bytes.Trim(text, " \t\n-|:")) > 0 || !bytes.ContainsAny(text, "|:") {
		return 0
	}
	columns := cells(source, line)
	for _, column := range columns {
		dashes := bytes.TrimSuffix(bytes.TrimPrefix(column.Value(source), []byte(":")), []byte(":"))
		if len(dashes) == 0 || len(bytes.Trim(dashes, "-")) > 0 {
			return 0
		}
	}
	return len(columns)
}

// row keeps the cells beyond the header's too, which a renderer drops: an owner wrote them.
func row(source []byte, line gmtext.Segment, width int) *tables.TableRow {
	r := tables.NewTableRow(nil)
	r.SetPos(line.Start)
	for _, text := range cells(source, line) {
		cell := tables.NewTableCell()
		cell.Lines().Append(text)
		r.AppendChild(r, cell)
	}
	for r.ChildCount() < width {
		cell := tables.NewTableCell()
		cell.SetPos(line.Start)
		r.AppendChild(r, cell)
	}
	return r
}

// cells splits a line at each bar that no backslash precedes. The outer two are optional.
func cells(source []byte, line gmtext.Segment) (found []gmtext.Segment) {
	trim := func(start, stop int) gmtext.Segment {
		text := source[start:stop]
		start += len(text) - len(bytes.TrimLeft(text, " \t\n"))
		return gmtext.NewSegment(start, start+len(bytes.Trim(text, " \t\n")))
	}
	line = trim(line.Start, line.Stop)
	start := line.Start
	for i := start; i < line.Stop; i++ {
		if source[i] == '|' && (i == line.Start || source[i-1] != '\\') {
			if i > line.Start {
				found = append(found, trim(start, i))
			}
			start = i + 1
		}
	}
	if start < line.Stop {
		found = append(found, trim(start, line.Stop))
	}
	return found
}

// inTable reports whether a node lies in a cell, where even code escapes its bars.
func inTable(n ast.Node) bool {
	for n != nil && n.Type() == ast.TypeInline {
		n = n.Parent()
	}
	return n != nil && n.Kind() == tables.KindTableCell
}
