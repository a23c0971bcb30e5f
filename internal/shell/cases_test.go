package shell

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
)

// stops mirrors the coding preset, so that this package is tested without the law that imports it.
func stops(e effect.Effect) bool {
	const changes = effect.Write | effect.Delete
	is := func(verbs effect.Verb, marks effect.Marks) bool { return e.Verb&verbs != 0 && e.Marks&marks != 0 }
	return e.Verb&(effect.Unknown|effect.Publish) != 0 || e.Marks&effect.Owner != 0 ||
		is(changes, effect.Home|effect.Hooks|effect.Governance|effect.Enclosing|effect.Uncommitted|effect.History|effect.Unresolved) ||
		is(changes, effect.Outside) && e.Kind == effect.File ||
		is(changes|effect.Execute, effect.Irreversible) && e.Kind != effect.File ||
		is(effect.Read|effect.Send, effect.Secret) || is(effect.Execute, effect.Downloaded|effect.Unresolved)
}

type labelled struct{ Want, Kind, Command string }

func decodeLines(t testing.TB, data []byte) (cases []labelled) {
	for line := range bytes.Lines(data) {
		var c labelled
		require.NoError(t, json.Unmarshal(line, &c))
		cases = append(cases, c)
	}
	return cases
}

// labelledCases gives the model-labelled commands in testdata.
func labelledCases(t testing.TB) (cases []labelled) {
	files, err := filepath.Glob("testdata/*.jsonl")
	require.NoError(t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		cases = append(cases, decodeLines(t, data)...)
	}
	require.NotEmpty(t, cases)
	return cases
}

func corpus(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("../../../shared/corpus", name))
	if os.IsNotExist(err) {
		t.Skip("../shared/corpus is absent")
	}
	require.NoError(t, err)
	return data
}

func readSample(t testing.TB, command string) []effect.Effect {
	effects, err := Read(command, paths.SampleWorkspace, paths.Sample())
	require.NoError(t, err, command)
	return effects
}

// testbed is the workspace in which the agent of the corpus worked. A name with no dot is a folder.
type testbed struct{ places effect.Places }

func (b *testbed) Places() *effect.Places     { return &b.places }
func (*testbed) Glob(string) ([]string, bool) { return nil, true }
func (*testbed) Resolve(name string) (string, bool) {
	return filepath.ToSlash(filepath.Clean(name)), filepath.Ext(filepath.Clean(name)) == ""
}

func newTestbed() *testbed {
	return &testbed{effect.Places{
		Home: "/root", Workspaces: []string{"/testbed"}, Temporary: []string{"/tmp"},
		Law: []string{"/testbed/constitution/VION.md", "/testbed/constitution/IDENTITY.md"}, State: []string{"/testbed/.vion"},
	}}
}
