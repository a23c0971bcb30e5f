//go:build unix

package paths

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/installs"
	_ "github.com/vion-runtime/vion/internal/seeded"
)

func write(t testing.TB, name, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
}

// scratch makes a home folder with a workspace in it.
func scratch(t testing.TB) (facts effect.Facts, home, app string) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	home, app = base+"/home", base+"/home/app"
	for name := range strings.FieldsSeq(".ssh/id_rsa Documents/a app/.env app/src/a.go app/law/VION.md app/.git/HEAD app/dot/settings.json") {
		write(t, home+"/"+name, "")
	}
	for link, to := range map[string]string{
		"out": "../Documents", "here": app, "src/up": "..", "notes": ".env", "dangling": "../new",
		"loop": "loop", ".claude": "dot", "cwd": "/proc/self/cwd",
	} {
		require.NoError(t, os.Symlink(to, app+"/"+link))
	}
	return Local(app, effect.Places{Home: home, Law: []string{"law/VION.md"}, State: []string{".vion"}}), home, app
}

func replayed(t require.TestingT, r *Recorder) (facts *Recorded, size int) {
	text, err := json.Marshal(r.Consulted())
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &facts))
	return facts, len(text)
}

func TestLinks(t *testing.T) {
	facts, _, app := scratch(t)
	check(t, `
		read notes = workspace secret
		write dangling = outside
		delete-n dangling = workspace
		write loop/x = workspace
		write cwd/law/VION.md = workspace governance
		write dot/settings.json = workspace hooks
		delete-r law = workspace bulk governance`, effectsOn(facts, app))

	write(t, app+"/law/notes.md", "")
	require.NoError(t, os.Symlink("../Documents", app+"/later"))
	check(t, "delete-r law = workspace bulk enclosing\nwrite later/x = outside", effectsOn(facts, app))
}

func TestANameFilterReachesTheState(t *testing.T) {
	facts, _, app := scratch(t)
	write(t, app+"/.vion/snapshot", "")
	assert.Equal(t, effect.Workspace|effect.Enclosing, marksOf(Under(facts, effect.Delete, app, ".", []string{"snap*"})...))
	assert.Equal(t, effect.Workspace, marksOf(Under(facts, effect.Delete, app, ".", []string{"*.pyc"})...))
}

func TestSpellingsAgree(t *testing.T) {
	facts, home, app := scratch(t)
	detours := []string{"./", ".//", "src/../", "here/", "src/up/", "out/../app/", "missing/../", "../app/"}
	starts := []string{"", app + "/", "/proc/self/cwd/", "/proc/self/root" + app + "/", "/" + home + "/app/", "cwd/"}
	names := []string{".env", "src/a.go", "src/new/b.go", "law/VION.md", "law", ".git/HEAD", "out/a", "../.ssh/id_rsa", "..", ".", ".vion/x"}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(names).Draw(t, "name")
		verb := rapid.SampledFrom([]effect.Verb{effect.Read, effect.Write, effect.Delete}).Draw(t, "verb")
		how := How(rapid.IntRange(0, 3).Draw(t, "how"))
		spelt := rapid.SampledFrom(starts).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(detours), 0, 5).Draw(t, "detours"), "") + name

		want, recorder := Effect(facts, verb, app, name, how), Record(facts)
		require.Equal(t, want, Effect(recorder, verb, app, spelt, how))
		recorded, _ := replayed(t, recorder)
		require.Equal(t, want, Effect(recorded, verb, app, spelt, how))
	})
}

func TestWorktrees(t *testing.T) {
	facts, home, app := scratch(t)
	require.Len(t, facts.Places().Workspaces, 1)
	write(t, app+"/.git/worktrees/fix/gitdir", home+"/fix/.git\n")
	write(t, app+"/.git/worktrees/fix/commondir", "../..\n")
	write(t, home+"/fix/.git", "gitdir: "+app+"/.git/worktrees/fix\n")
	write(t, app+"/.git/worktrees/claim/gitdir", home+"/Documents/.git\n")

	assert.Equal(t, []string{app, home + "/fix"}, facts.Places().Workspaces)
	assert.Equal(t, []string{home + "/fix", app}, Local(home+"/fix", effect.Places{Home: home}).Places().Workspaces)
}

func TestLargeGlobsStaySmall(t *testing.T) {
	facts, _, app := scratch(t)
	for i := range maxMatches + 1 {
		write(t, fmt.Sprintf("%s/f%04d.o", app, i), "")
	}
	require.NoError(t, os.Symlink("../Documents/a", app+"/f0999.z"))
	for pattern, want := range map[string]effect.Marks{
		"f0*":    effect.Workspace | effect.Outside,
		"[fl]*":  effect.Workspace | effect.Enclosing | effect.Unresolved,
		"f000*o": effect.Workspace,
	} {
		recorder := Record(facts)
		effects := Glob(recorder, effect.Write, app, pattern, Recursive)
		assert.Equal(t, want|effect.Bulk, marksOf(effects...), pattern)
		assert.LessOrEqual(t, len(effects), maxListed+2)
		recorded, size := replayed(t, recorder)
		assert.Less(t, size, 4000)
		assert.Equal(t, effects, Glob(recorded, effect.Write, app, pattern, Recursive))
	}
}

func TestOnlySurprisesAreRecorded(t *testing.T) {
	facts, _, app := scratch(t)
	recorder := Record(facts)
	require.Nil(t, recorder.Consulted())
	Effect(recorder, effect.Read, app, "src/a.go", 0)
	assert.Equal(t, &Recorded{Known: facts.Places()}, recorder.Consulted())
}

func BenchmarkEffect(b *testing.B) {
	facts, home, app := scratch(b)
	b.Run("sample", func(b *testing.B) {
		for b.Loop() {
			Effect(Sample(), effect.Read, SampleWorkspace, "src/main.go", 0)
		}
	})
	b.Run("disk", func(b *testing.B) {
		for b.Loop() {
			Effect(Record(facts), effect.Write, app, "src/a.go", 0)
		}
	})
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			Effect(Local(app, effect.Places{Home: home, Law: []string{"law/VION.md"}}), effect.Write, app, "src/a.go", 0)
		}
	})
}

func TestInstalledSettingsAreGuardedWhereTheyReallyLie(t *testing.T) {
	facts, home, app := scratch(t)
	write(t, app+"/cfg/c.json", "{}")
	write(t, app+"/.vion/lock", "")
	link, moved := app+"/dot/settings.local.json", home+"/work/settings.json"
	require.NoError(t, os.Symlink("../cfg/c.json", link))
	check(t, `write cfg/c.json = workspace`, effectsOn(facts, app))
	require.NoError(t, installs.Set(app, link, installs.Install{Client: "claude-code", File: link, Switches: []string{moved}}))

	const want = `
		write cfg/c.json = workspace hooks
		write cfg/other.json = workspace
		read cfg/c.json = workspace
		delete-r cfg = workspace bulk enclosing
		write ../work/settings.json = outside hooks
		write .mcp.json = workspace hooks
		write .cursor/mcp.json = workspace hooks
		write src/mcp.json = workspace`
	recorder := Record(facts)
	check(t, want, effectsOn(recorder, app))
	later, _ := replayed(t, recorder)
	check(t, want, effectsOn(later, app))
}
