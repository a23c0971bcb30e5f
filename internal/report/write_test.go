package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/internal/screen"
	"github.com/vion-runtime/vion/ledger"
)

func written(t *testing.T, path string, format Format) *bytes.Buffer {
	var out bytes.Buffer
	w := NewWriter(screen.New(&out), format)
	require.NoError(t, (&Reader{Path: path}).Read(t.Context(), w.Write))
	require.NoError(t, w.Close())
	return &out
}

func TestAgentsTextStaysText(t *testing.T) {
	const text = "a\x1b[2J\u009b2J\u202e\r\n\"b\",c\U000e0041"
	j := newJournal(t)
	j.write(entry.KindDecision, decision("BLOCK", text, text, text), decision("BLOCK", text, text, text))

	var reports bytes.Buffer
	var s Summarizer
	require.NoError(t, (&Reader{Path: j.path}).Read(t.Context(), s.Add))
	summary, impact := s.Summary(), impactOf(t, j.path)
	summary.Show(screen.New(&reports))
	impact.Show(screen.New(&reports))
	for _, out := range []*bytes.Buffer{&reports, written(t, j.path, Text), written(t, j.path, CSV), written(t, j.path, JSON), written(t, j.path, JSONLines)} {
		require.Contains(t, out.String(), "[2J")
		require.False(t, bytes.ContainsAny(out.Bytes(), "\x1b\u009b\u202e\r\U000e0041"), out.String())
	}

	var events []struct{ Actor, Intent string }
	require.NoError(t, json.Unmarshal(written(t, j.path, JSON).Bytes(), &events))
	require.Equal(t, []struct{ Actor, Intent string }{{text, text}, {text, text}}, events)
	rows, err := csv.NewReader(written(t, j.path, CSV)).ReadAll() // it insists on rows of one length
	require.NoError(t, err)
	require.Len(t, rows, 3)
}

func TestCellsAreNoFormulas(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-rf": "'-rf", "@SUM(A1)": "'@SUM(A1)", "  =1": "'  =1", "\t=1": `\t=1`, "＝1": "'＝1",
		"a;=1": "a;'=1", `a;"=1"`: `a;'"=1"`, "a=1; ls -l": "a=1; ls -l", "": "",
	} {
		require.Equal(t, want, cell(text))
	}
	j := newJournal(t)
	r := decision("BLOCK", "=a", "=b", "=c")
	r.Reason, r.Session, r.Entrance, r.Action.Tool = "=d", "=e", "=f", "=g"
	j.write(entry.KindDecision, r)
	require.NotRegexp(t, `,"?=`, written(t, j.path, CSV).String())
}

func TestAnIntentDoesNotHideItsCall(t *testing.T) {
	j := newJournal(t)
	r := decision("ALLOW", "A", "", "rm -rf build")
	r.Action.Intent = "tidy up"
	j.write(entry.KindDecision, r)
	for _, format := range []Format{Text, CSV, JSON} {
		require.Regexp(t, "tidy up.*rm -rf build", written(t, j.path, format).String())
	}
}

func TestNoEventsAreStillWellFormed(t *testing.T) {
	path := newJournal(t).path
	require.JSONEq(t, "[]", written(t, path, JSON).String())
	require.Equal(t, csvHeader, written(t, path, CSV).String())
}

// FuzzEvent holds the quick reading of an entry to what was written, and to no panic on any other line.
func FuzzEvent(f *testing.F) {
	f.Add(`a","status":"ALLOW`, `"engine":1,"action":{"intent":"x"}`)
	f.Add("é\\", `"status":"BLOCK","digest":`)
	f.Fuzz(func(t *testing.T, text, junk string) {
		line := func(fields []byte) ledger.Entry {
			start := `{"seq":           1,"prev":"` + strings.Repeat("0", 64) + `","time":"2027-01-02T07:18:16.000000Z","kind":"decision",`
			return ledger.Entry{Kind: entry.KindDecision, Line: []byte(start + string(fields) + "}")}
		}
		var e Event
		if e.read(line([]byte(junk))) {
			require.NoError(t, new(Assessor).Add(&e))
		}

		text = "x" + strings.ToValidUTF8(text, "")
		r := entry.Record{Status: "PAUSE", Agent: text, Reason: text, Evidence: entry.Evidence{Engine: 1, Action: &effect.Action{Intent: text, Tool: text}}}
		evidence, err := r.Evidence.Append(nil)
		require.NoError(t, err)
		fields, err := r.Append(nil, evidence)
		require.NoError(t, err)
		require.True(t, e.read(line(fields)))
		d := e.Detail()
		require.Equal(t, []string{"PAUSE", text, text, text, text}, []string{e.Decision.String(), e.Actor, e.Reason, d.Intent, d.Tool})
	})
}
