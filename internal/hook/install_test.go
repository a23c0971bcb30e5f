package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func command(t testing.TB, name string) Command {
	return Command{Binary: "/opt/vion", Client: client(t, name), Agent: "VION-DEV-001", Dir: "/srv/app"}
}

func unixOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("this needs a POSIX shell, links and modes")
	}
}

func TestInstallWritesEachClientsShape(t *testing.T) {
	unixOnly(t)
	const grouped = `[{"matcher":"M","hooks":[{"type":"command","command":"L","timeout":75,"onFailure":"block"}]}]`
	const named = `[{"matcher":".*","hooks":[{"type":"command","name":"vion","command":"L","timeout":75000}]}]`
	const flat = `[{"command":"L","timeout":75,"failClosed":true}]`
	for name, want := range map[string]string{
		"claude-code": strings.ReplaceAll(`{"hooks":{"PreToolUse":`+grouped+`,"PostToolUse":`+grouped+`}}`, `"M"`, `"*"`),
		"codex":       strings.ReplaceAll(`{"hooks":{"PreToolUse":`+grouped+`,"PostToolUse":`+grouped+`}}`, `"M"`, `".*"`),
		"gemini":      `{"hooks":{"BeforeTool":` + named + `,"AfterTool":` + named + `}}`,
		"cursor": `{"version":1,"hooks":{"preToolUse":` + flat + `,"beforeShellExecution":` + flat + `,"beforeMCPExecution":` + flat +
			`,"beforeReadFile":` + flat + `,"postToolUse":` + flat + `}}`,
	} {
		cmd := command(t, name)
		file := cmd.Client.ProjectFile(t.TempDir())
		_, err := Install(file, cmd)
		require.NoError(t, err)
		assert.JSONEq(t, strings.ReplaceAll(want, `"L"`, `"/opt/vion hook `+name+` --agent VION-DEV-001 --dir /srv/app || exit 2"`), read(t, file))
		found, err := Inspect(cmd.Client, file)
		require.NoError(t, err)
		assert.Empty(t, found.Gaps)
		require.Len(t, found.Hooks, 1)
		assert.Equal(t, cmd, found.Hooks[0].Command)
		_, err = Uninstall(cmd.Client, file)
		require.NoError(t, err)
		assert.NoDirExists(t, filepath.Dir(file))
	}
}

var settingsSamples = []string{
	`{"z":1.50,"a":"\u00e9<>"}`,
	"{\n    \"z\": 12345678901234567890,\n    \"a\": [1, 2]\n}\n",
	byteOrderMark + "{\r\n\t\"z\": true\r\n}\r\n",
	"// mine\n{\n  /* first */\n  \"z\": 1 // the last\n}\n// the end\n",
	"{\n  // nothing yet\n}\n",
	"{\n  \"hooks\": {\n    \"BeforeTool\": [\n      { \"matcher\": \"x\", \"hooks\": [{ \"command\": \"lint hook gemini\" }] } // theirs\n    ],\n    \"SessionStart\": []\n  },\n  \"z\": 1\n}\n",
	`{"hooks":{"AfterTool":[{"hooks":[{"command":"vion hook gemini && notify"},{"command":"vion status"},7]}]}}`,
}

func TestInstallAndUninstallLoseNothing(t *testing.T) {
	cmd := command(t, "gemini")
	for _, text := range settingsSamples {
		file := filepath.Join(t.TempDir(), "settings.json")
		write(t, file, text)
		for _, want := range []bool{true, false} {
			changed, err := Install(file, cmd)
			require.NoError(t, err, text)
			assert.Equal(t, want, changed, text)
		}
		if strings.Contains(text, "\r") {
			assert.NotRegexp(t, `[^\r]\n`, read(t, file))
		}
		moved, wait := cmd, 2*time.Minute
		moved.Binary, moved.Dir, moved.Wait = "/new/vion-2", "/new/app", &wait
		_, err := Install(file, moved)
		require.NoError(t, err)
		found, err := Inspect(cmd.Client, file)
		require.NoError(t, err)
		require.Len(t, found.Hooks, 1, "the old hook is replaced")
		assert.Equal(t, moved, found.Hooks[0].Command)
		assert.Empty(t, found.Gaps)
		for _, want := range []bool{true, false} {
			changed, err := Uninstall(cmd.Client, file)
			require.NoError(t, err)
			assert.Equal(t, want, changed)
		}
		assert.Equal(t, text, read(t, file))
	}
}

func TestUninstallLeavesTheOthersInAGroup(t *testing.T) {
	file := filepath.Join(t.TempDir(), "settings.json")
	write(t, file, `{"hooks":{"PreToolUse":[{"hooks":[{"command":"/bin/vion","args":["hook","claude-code"]},{"command":"mine"}]}]}}`)
	_, err := Uninstall(client(t, "claude-code"), file)
	require.NoError(t, err)
	assert.Equal(t, `{"hooks":{"PreToolUse":[{"hooks":[{"command":"mine"}]}]}}`, read(t, file))
}

func TestSettingsThatCannotBeReadAreLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"a\": 1\n  \"b\": 2\n}":           "line 3",
		"{\n  \"a\": 1,\n  \"a\": 2\n}":          "line 3: duplicate",
		"{\n  // no\n}":                          "line 2",
		"[]":                                     "must be a JSON object",
		"{\n\"hooks\": []}":                      `line 2: "hooks" must be an object`,
		"{\"hooks\": {\n\"PostToolUse\": null}}": `line 2: "PostToolUse" must be an array`,
		"\xff\xfe{\x00}\x00":                     "UTF-8",
	} {
		file := filepath.Join(t.TempDir(), "settings.json")
		write(t, file, text)
		_, err := Install(file, command(t, "claude-code"))
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, file)
		assert.Equal(t, text, read(t, file))
	}
}

func TestLinksAndModesStay(t *testing.T) {
	unixOnly(t)
	dir, cmd := t.TempDir(), command(t, "codex")
	link, target := filepath.Join(dir, "hooks.json"), filepath.Join(dir, "dotfiles/codex.json")
	require.NoError(t, os.Symlink("dotfiles/codex.json", link))
	_, err := Install(link, cmd)
	require.NoError(t, err)
	assert.True(t, Mentioned(target))
	require.NoError(t, os.Chmod(target, 0o640))
	_, err = Uninstall(cmd.Client, link)
	require.NoError(t, err)
	assert.Equal(t, "{}\n", read(t, target))
	info, err := os.Stat(link)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o640), info.Mode())
}

func TestPathsStayText(t *testing.T) {
	unixOnly(t)
	cmd := command(t, "gemini")
	cmd.Binary, cmd.Dir = filepath.Join(t.TempDir(), "it's vion"), `/a b/'$HOME/${X}/$(echo x)/`+"`echo y`"+`/\n"é;*~`
	require.NoError(t, os.WriteFile(cmd.Binary, []byte("#!/bin/sh\nprintf %s \"$6\"\n"), 0o755))
	line, err := cmd.line("linux")
	require.NoError(t, err)
	assert.NotRegexp(t, `\$[\w{]`, line, "clients expand these even inside quotes")
	out, err := exec.Command("sh", "-c", line).Output()
	require.NoError(t, err)
	assert.Equal(t, cmd.Dir, string(out))
	back, ours, err := recognise(splitLine(line))
	require.True(t, ours && err == nil)
	assert.Equal(t, cmd, back)

	require.NoError(t, os.Remove(cmd.Binary))
	var failed *exec.ExitError
	require.ErrorAs(t, exec.Command("sh", "-c", line).Run(), &failed)
	assert.Equal(t, Denied, failed.ExitCode(), "a binary that is gone blocks")

	cmd.Binary, cmd.Dir = `C:\Program Files\vion.exe`, `C:\app`
	line, err = cmd.line("windows")
	require.NoError(t, err)
	assert.Equal(t, `& "C:/Program Files/vion.exe" hook gemini --agent VION-DEV-001 --dir C:/app`, line)
	cmd.Dir = "/a\nb"
	_, err = cmd.line("linux")
	assert.ErrorContains(t, err, "cannot stand in")
}

func TestInspectFindsGaps(t *testing.T) {
	cmd := command(t, "claude-code")
	file := filepath.Join(t.TempDir(), "settings.json")
	_, err := Install(file, cmd)
	require.NoError(t, err)
	good := read(t, file)
	for _, c := range [][3]string{
		{`"*"`, `"Bash"`, "PreToolUse is not hooked for every tool"},
		{`"block"`, `"allow"`, "would not block"},
		{`75`, `5`, "time-out is shorter"},
		{`"timeout"`, `"async": true, "timeout"`, "background"},
		{`--agent`, `--agnet`, "unknown flag"},
	} {
		write(t, file, strings.Replace(good, c[0], c[1], 1))
		found, err := Inspect(cmd.Client, file)
		require.NoError(t, err)
		assert.Contains(t, strings.Join(found.Gaps, "\n"), c[2])
		_, err = Install(file, cmd)
		require.NoError(t, err)
		assert.Equal(t, good, read(t, file))
	}
}

func FuzzSettings(f *testing.F) {
	for _, text := range settingsSamples {
		f.Add(text)
	}
	c := client(f, "gemini")
	handler := c.handler("vion hook gemini", time.Minute)
	f.Fuzz(func(t *testing.T, text string) {
		d := &document{original: []byte(text)}
		if d.parse(c) != nil {
			return
		}
		before := plain(&d.tree)
		if d.add(c, handler) != nil {
			return
		}
		for _, step := range []func(){func() {}, func() { d.remove() }} {
			step()
			d = &document{original: d.bytes()}
			require.NoError(t, d.parse(c), "%s", d.original)
			after := plain(&d.tree).Map()
			before.ForEach(func(name, value gjson.Result) bool {
				require.True(t, name.Str == "hooks" || after[name.Str].Raw == value.Raw)
				return true
			})
		}
	})
}
