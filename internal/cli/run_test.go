package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkRun is for profiling the pipe. The figures come from bench/.
func BenchmarkRun(b *testing.B) {
	dir := b.TempDir()
	b.Setenv("HOME", b.TempDir())
	b.Setenv("XDG_CONFIG_HOME", "")
	var law strings.Builder
	for i := range 10 {
		fmt.Fprintf(&law, "### Tool: tool%d\n\n- effect: read\n\n", i)
	}
	for i := range 100 {
		fmt.Fprintf(&law, "### Rule: r%d\n\n- verdict: BLOCK\n- reason: No.\n- when: tool == tool%d and intent contains \"forbidden phrase %d\"\n\n", i, i%10, i)
	}
	require.NoError(b, os.Mkdir(filepath.Join(dir, "constitution"), 0o755))
	require.NoError(b, os.WriteFile(filepath.Join(dir, "constitution", "VION.md"), []byte(law.String()), 0o644))
	var said bytes.Buffer
	require.Zero(b, Main([]string{"init", "--preset", "coding", "--dir", dir}, nil, &said, &said), said.String())
	var events bytes.Buffer
	for i := range b.N {
		fmt.Fprintf(&events, `{"intent":"please summarize the quarterly report of project %d for the team","tool":"tool%d"}`+"\n", i, i%10)
	}
	b.ReportAllocs()
	b.ResetTimer()
	require.Zero(b, Main([]string{"run", "--dir", dir}, &events, io.Discard, &said), said.String())
}
