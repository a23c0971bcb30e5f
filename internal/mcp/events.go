package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
)

const (
	jsonType   = "application/json"
	streamType = "text/event-stream"
)

var errResponseTooLarge = fmt.Errorf("the server sent a message larger than %d MB", maxResponse>>20)

func mediaType(h http.Header) string {
	media, _, _ := mime.ParseMediaType(h.Get("Content-Type"))
	return media
}

// An sse is one server-sent event.
type sse struct {
	// fields holds its lines other than data, each with its end.
	fields  []byte
	data    []byte
	hasData bool
}

// readEvents calls each for every whole event of a stream.
func readEvents(stream io.Reader, each func(sse)) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxResponse)
	lines.Split(eventLines())
	var e sse
	for first := true; lines.Scan(); first = false {
		line := lines.Bytes()
		if first {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		switch name, value, _ := bytes.Cut(line, []byte(":")); {
		case len(e.fields)+len(e.data)+len(line) > maxResponse:
			return errResponseTooLarge
		case len(line) == 0:
			each(e)
			e = sse{}
		case string(name) == "data":
			if e.hasData {
				e.data = append(e.data, '\n')
			}
			e.data, e.hasData = append(e.data, bytes.TrimPrefix(value, []byte(" "))...), true
		case len(name) == 0 && !e.hasData && e.fields == nil:
			each(sse{fields: append(bytes.Clone(line), '\n')}) // a comment keeps the connection alive, so it cannot wait
		case string(name) == "id" || string(name) == "event" || string(name) == "retry":
			e.fields = append(append(e.fields, line...), '\n')
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errResponseTooLarge
	}
	return lines.Err()
}

// eventLines splits at CR, LF or both, as clients do, and looks at each byte once.
func eventLines() bufio.SplitFunc {
	searched, afterCR := 0, false
	return func(data []byte, _ bool) (advance int, line []byte, err error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		from := max(start, searched)
		i := bytes.IndexAny(data[from:], "\r\n")
		if i < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched, afterCR = 0, data[from+i] == '\r'
		return from + i + 1, data[start : from+i], nil
	}
}

func (e sse) writeTo(w io.Writer) {
	parts := [][]byte{e.fields}
	if e.hasData {
		parts = append(parts, []byte("data: "), oneLine(e.data), []byte("\n"))
	}
	for _, part := range append(parts, []byte("\n")) {
		_, _ = w.Write(part) // a client that is gone ends the request's context
	}
}

func (e sse) field(name string) (value string) {
	for line := range bytes.Lines(e.fields) {
		if rest, found := bytes.CutPrefix(line, []byte(name+":")); found {
			value = string(bytes.TrimSpace(rest))
		}
	}
	return value
}
