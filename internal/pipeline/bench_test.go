package pipeline_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
	"github.com/vion-runtime/vion/internal/pipeline"
)

// BenchmarkRead is for profiling everyday commands. The figures come from bench/.
func BenchmarkRead(b *testing.B) {
	text, registry, err := constitution.Default("coding")
	require.NoError(b, err)
	docs, err := constitution.Load("VION.md", "IDENTITY.md", func(path string) ([]byte, error) {
		return []byte(map[string]string{"VION.md": text, "IDENTITY.md": registry}[path]), nil
	})
	require.NoError(b, err)
	law, err := constitution.Compile(docs)
	require.NoError(b, err)
	var actions []effect.Action
	for command := range strings.Lines(`python3 scripts/check_dates.py
grep -n "func Open" internal/store/open.go
sed -n '120,160p' src/pages/checkout.py
nl -ba src/models/order.py | sed -n '10,80p'
git diff
cat internal/store/schema.go`) {
		a := effect.Shell(strings.TrimSpace(command))
		a.Agent, a.Cwd = "VION-DEV-001", paths.SampleWorkspace
		actions = append(actions, a)
	}
	facts := paths.Sample()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if r := pipeline.Read(law, &actions[i%len(actions)], 0, paths.Record(facts)); r.Decision.Status != constitution.Allow {
			b.Fatal(r.Decision.Reason)
		}
	}
}
