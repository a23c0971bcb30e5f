package orchestrator

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/internal/deployment"
)

// BenchmarkRun is for profiling. The figures come from bench/.
func BenchmarkRun(b *testing.B) {
	b.Setenv("HOME", b.TempDir())
	b.Setenv("XDG_CONFIG_HOME", "")
	b.Setenv("VION_AUTH_TOKEN", ownerToken)
	dir := b.TempDir()
	require.NoError(b, deployment.WriteDocument(filepath.Join(dir, registryFile), registry))
	_, err := Init(dir, InitOptions{})
	require.NoError(b, err)
	g, err := Open(dir, Brief())
	require.NoError(b, err)
	defer g.Close()
	agent := Govern(g, reader, returning("three papers", nil))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := agent.Run(ctx, live("", search)); err != nil {
			b.Fatal(err)
		}
	}
}
