// Package examples_test builds each example and runs it as its comment says.
package examples_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExamples(t *testing.T) {
	bin := t.TempDir()
	out, err := exec.Command("go", "build", "-o", bin+string(filepath.Separator), "../cmd/vion", "./function", "./tools").CombinedOutput()
	require.NoError(t, err, string(out))

	type step struct {
		command []string
		status  int
		output  string
	}
	for example, steps := range map[string][]step{
		"function": {
			{[]string{"function", "search the catalogue for Darwin"}, 0, "The Voyage of the Beagle"},
			{[]string{"function", "delete the catalogue"}, 1, "BLOCK"},
		},
		"tools": {
			{[]string{"tools", "constitution/*.md"}, 0, "VION.md:"},
			{[]string{"tools", ".*"}, 1, "BLOCK"},
		},
		"command": {
			{[]string{"vion", "dispatch", "VION-RSC-001", "search the glossary for verdict", "--live"}, 0, "verdict: ALLOW, PAUSE or BLOCK"},
			{[]string{"vion", "dispatch", "VION-RSC-001", "search the glossary for ledger", "--live"}, 0, "the chained record"},
		},
	} {
		t.Run(example, func(t *testing.T) {
			if example == "command" && runtime.GOOS == "windows" {
				t.Skip("its agent is a shell script")
			}
			dir, home := t.TempDir(), t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS(example)))
			// Whoever tried the example in place has left a deployment there.
			require.NoError(t, errors.Join(os.RemoveAll(filepath.Join(dir, ".vion")), os.RemoveAll(filepath.Join(dir, ".env"))))
			for _, s := range append([]step{{[]string{"vion", "init"}, 0, "is a deployment"}}, steps...) {
				cmd := exec.Command(filepath.Join(bin, s.command[0]), s.command[1:]...)
				cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "AppData=" + home}
				out, _ := cmd.CombinedOutput()
				require.Equal(t, s.status, cmd.ProcessState.ExitCode(), string(out))
				require.Contains(t, string(out), s.output)
			}
		})
	}
}
