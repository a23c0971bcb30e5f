package report

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/internal/screen"
)

// A Format is a way to write events.
type Format int

// The formats. JSON is one array, and JSONLines suits a stream that has no end.
const (
	Text Format = iota
	CSV
	JSON
	JSONLines
)

// maxShown is how much of an action the text form shows. The others hold all of it.
const maxShown = 400

const csvHeader = "seq,timestamp,kind,decision,actor,tool,intent,action,ruleId,reason,condition,approvalId,observed,entrance,session,dryRun\n"

// A Writer writes events as they come.
type Writer struct {
	// Count is how many it has written.
	Count int

	format Format
	buffer *bufio.Writer
	screen screen.Screen
	csv    *csv.Writer
}

// NewWriter returns a Writer to out. Nothing is sure to be written before [Writer.Flush].
func NewWriter(out *screen.Screen, format Format) *Writer {
	w := &Writer{format: format, buffer: bufio.NewWriterSize(out.Writer, 32<<10), screen: *out}
	w.screen.Writer = w.buffer
	switch format {
	case CSV:
		w.csv = csv.NewWriter(w.buffer)
		fmt.Fprint(w.buffer, csvHeader)
	case JSON:
		fmt.Fprint(w.buffer, "[")
	}
	return w
}

// Write writes one event.
func (w *Writer) Write(e *Event) error {
	d := e.Detail()
	w.Count++
	switch w.format {
	case Text:
		w.text(e, &d)
		_, err := w.buffer.Write(nil) // the buffer keeps the error of an earlier write
		return err
	case CSV:
		return w.csv.Write(row(e, &d))
	}
	data, err := json.Marshal(struct {
		*Event
		*Detail
	}{e, &d}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return fmt.Errorf("entry %d: %w", e.Seq, err)
	}
	layout := ",\n%s"
	if w.format == JSONLines {
		layout = "%s\n"
	} else if w.Count == 1 {
		layout = "\n%s"
	}
	_, err = fmt.Fprintf(w.buffer, layout, screen.JSON(data))
	return err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.buffer.Flush() }

// Close ends the output, so that it is well formed also where the ledger broke off.
func (w *Writer) Close() error {
	if w.format == JSON {
		fmt.Fprint(w.buffer, "\n]\n")
	}
	return w.Flush()
}

func (w *Writer) text(e *Event, d *Detail) {
	action := entry.Clip(d.Verbatim(), maxShown)
	if e.Of != 0 {
		action = fmt.Sprintf("(withheld output of entry %d)", e.Of)
	}
	mode := ""
	if e.DryRun {
		mode = "(dry run) "
	}
	w.screen.Line("%v  %v  %v  %v  %v%v", screen.Dim(fmt.Sprintf("%6d", e.Seq)), e.Time.Local().Format(time.DateTime),
		screen.Word(e.Decision.String()), screen.Bold(cmp.Or(e.Actor, "-")), screen.Dim(mode), action)
	switch {
	case e.Observed != "":
		w.screen.Line("        %v", screen.Dim("observe mode: it would have been "+e.Observed))
	case e.RuleID != "":
		w.screen.Line("        %v", screen.Dim(e.RuleID+": "+e.Reason))
	}
}

func row(e *Event, d *Detail) []string {
	condition := ""
	if e.Condition != 0 {
		condition = strconv.Itoa(int(e.Condition))
	}
	return []string{
		strconv.FormatUint(e.Seq, 10), e.Time.Format(time.RFC3339Nano), e.Kind, e.Decision.String(),
		cell(e.Actor), cell(d.Tool), cell(d.Intent), cell(d.Verbatim()), cell(e.RuleID), cell(e.Reason), condition,
		cell(e.Approval), cell(e.Observed), cell(e.Entrance), cell(e.Session), strconv.FormatBool(e.DryRun),
	}
}

// cell keeps text from being a formula in a spreadsheet, by an apostrophe in front, and from acting on a
// terminal. Where the list separator is a semicolon a spreadsheet starts a new cell at each, so those count too.
func cell(text string) string {
	parts := strings.Split(screen.Inline(text), ";")
	for i, part := range parts {
		first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(part, func(r rune) bool { return r == '"' || unicode.IsSpace(r) }))
		if strings.ContainsRune("=+-@＝＋－＠", first) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
