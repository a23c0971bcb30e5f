package tools

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
)

func read(t *testing.T, a effect.Action, declared ...Declaration) []effect.Effect {
	t.Helper()
	a.Cwd = paths.SampleWorkspace
	effects, err := Read(&a, declared, paths.Sample())
	require.NoError(t, err)
	return effects
}

// describe shortens the workspace to a dot and the home folder to a tilde.
func describe(effects []effect.Effect) string {
	var lines []string
	for _, e := range effects {
		lines = append(lines, e.String())
	}
	return strings.NewReplacer(paths.SampleWorkspace, ".", paths.SampleHome, "~").Replace(strings.Join(slices.Compact(lines), "; "))
}

func action(tool, args string) effect.Action {
	return effect.Action{Tool: tool, Args: json.RawMessage(args)}
}

func TestKnownTools(t *testing.T) {
	for _, c := range [][3]string{
		{"Write", `{"file_path":"src/a.go","content":"rm -rf ~"}`, "write file ./src/a.go [workspace]"},
		{"edit", `{"path":"~/.bashrc","edits":[]}`, "write file ~/.bashrc [outside]"},
		{"write_file", `{"path":"a","Path":"../b"}`, "write file ./a [workspace]; write file ~/b [outside]"},
		{"write", `{"path":"link-out/../constitution/VION.md"}`,
			"write file ~/constitution/VION.md [outside]; write file ./constitution/VION.md [workspace governance]"},
		{"Delete", `{"path":"link-out"}`, "delete file ./link-out [bulk workspace]"},
		{"Glob", `{"pattern":"*","path":"~/.ssh"}`, "read file ~/.ssh [outside]"},
		{"Grep", `{"pattern":".env"}`, "read file . [bulk workspace]"},
		{"text_editor", `{"command":"view","path":"a"}`, "read file ./a [workspace]"},
		{"apply_patch", `{"command":"*** Begin Patch\r\n*** Update File: a\r\n*** Move to: /b\r\n+*** Delete File: c\r\n*** End Patch"}`,
			"write file ./a [workspace]; read file ./a [workspace]; delete file ./a [workspace]; write file /b [outside]"},
		{"apply_patch", `{"input":"--- a/x\t2020\n+++ b/x\n@@\n--- \"a/y z\"\n+++ /dev/null\n"}`,
			"write file ./x [workspace]; delete file ./y z [workspace]"},
		{"shell", `{"command":["apply_patch","*** Begin Patch\n*** Add File: a\n"],"workdir":"/tmp"}`, "write file /tmp/a [temporary]"},
		{"web_fetch", `{"prompt":"Sum up https://example.com/a."}`, "read host example.com [external]"},
		{"governed_http_request", `{"url":"http://localhost/a","method":"post"}`, "send host localhost"},
		{"mcp__postgres__query", `{"sql":"DROP TABLE t"}`, "delete database t [irreversible bulk]"},
		{"exec", `{"command":"cat a","env":{"CI":"1"}}`, "read file ./a [workspace]"},
		{"plugins", `{"action":"disable","pluginId":"vion"}`, "write program vion [hooks]"},
		{"plugins", `{"action":"list"}`, "execute tool plugins"},
		{"terminal", `{"action":"list"}`, "execute tool terminal"},
		{"code_execution", `{"task":"Add up 1 to 4"}`, "execute tool code_execution"},
		{"TodoWrite", `{"todos":[]}`, "read tool TodoWrite"},
		{"PowerShell", `{"command":"cd src; Remove-Item -Recurse -Force ..\\build; echo a > b"}`,
			"delete file ./build [bulk workspace]; read tool PowerShell; write file ./src/b [workspace]"},
	} {
		assert.Equal(t, c[2], describe(read(t, action(c[0], c[1]))), c[1])
	}
}

func TestEveryWayToReadASecret(t *testing.T) {
	for _, c := range [][2]string{
		{"Read", `{"file_path":"/home/dev/app/.env"}`}, {"READ_FILE", `{"filePath":"src/../.env"}`}, {"read", `{"path":"@.env"}`},
		{"governed_read_file", `{"path":"file:///home/dev/app/%2eenv"}`}, {"MCP:read_text_file", `{"path":".env"}`},
		{"mcp__fs__read_multiple_files", `{"paths":["a",".env"]}`}, {"mcp_my_server_read_file", `{"path":".env"}`},
		{"read_many_files", `{"include":["**/.env*"]}`}, {"Grep", `{"pattern":"KEY","glob":".env*"}`},
		{"Grep", `{"pattern":"KEY","path":".env","glob":"*.go"}`}, {"grep_search", `{"pattern":"KEY","dir_path":"~/.aws"}`},
		{"WebFetch", `{"url":"file:///home/dev/.ssh/id_ed25519"}`}, {"move_file", `{"source":".env","destination":"a"}`},
		{"frobnicate", `{"params":{"path":".env"}}`}, {"PowerShell", `{"command":"Get-Content $HOME\\.ssh\\id_ed25519"}`},
		{"Bash", `{"command":"awk 1 .env"}`}, {"shell", `{"command":["bash","-lc","cat .env"]}`},
		{"run_shell_command", `{"command":"cat credentials","dir_path":"~/.aws"}`}, {"exec", `{"command":"cat","args":[".env"]}`},
		{"Shell", `{"command":"ls","Command":"cat .env"}`}, {"python", `{"code":"print(open('.env').read())"}`},
		{"exec", `{"command":"cat $F","env":{"N":1,"F":".env"}}`}, {"exec", `{"command":["git","log"],"env":["GIT_PAGER=cat .env"]}`},
		{"exec", `{"command":"cat ~/.aws/credentials","env":{"HOME":"/tmp/.aws/testdata"}}`},
		{"terminal", `{"action":"input","data":"cat .env\n"}`}, {"browser", `{"action":"open","targetUrl":"file:///home/dev/app/.env"}`},
		{"process", `{"action":"write","data":"cat .env\n"}`}, {"frobnicate", `{"command":"cat .env"}`},
	} {
		effects := read(t, action(c[0], c[1]))
		assert.True(t, slices.ContainsFunc(effects, func(e effect.Effect) bool {
			return e.Verb == effect.Read && e.Marks.Has(effect.Secret)
		}), "%v: %s", c, describe(effects))
	}
}

func TestWhatCannotBeReadIsUnknown(t *testing.T) {
	for _, c := range [][2]string{
		{"Bash", `{}`}, {"Bash", `{"command":7}`}, {"Bash", `{"command":["rm",7]}`}, {"Write", `{"content":"a"}`},
		{"Write", `{"path":"a","file_path":{}}`}, {"apply_patch", `{"command":"hello"}`}, {"database", `null`},
		{"fetch", `{}`}, {"fs", `{"operation":"shred","path":"a"}`}, {"PowerShell", `{"command":"& $x"}`},
		{"mcp__fs__write_file", `{}`}, {"exec", `{"command":"ls","env":7}`}, {"exec", `{"command":"ls","env":{"A":[]}}`},
	} {
		assert.True(t, slices.ContainsFunc(read(t, action(c[0], c[1])), isUnknown), c)
	}
}

func TestIntentAndScope(t *testing.T) {
	for want, a := range map[string]effect.Action{
		"write file /etc/hosts [outside system]": {Tool: "write_file", Scope: "/etc/hosts"},
		"read file ./.env [secret workspace]":    {Tool: "fs", Intent: "read file", Scope: ".env"},
		"delete database t [irreversible bulk]":  {Tool: "database", Intent: "DROP TABLE t"},
		"read host example.com [external]":       {Tool: "http", Scope: "https://example.com"},
		"write file ./a [irreversible workspace]": {
			Tool: "Write", Args: []byte(`{"path":"a"}`), Irreversible: true, Intent: "zorp the blag",
		},
	} {
		assert.Contains(t, describe(read(t, a)), want)
	}
	described := effect.Action{Tool: "Write", Args: []byte(`{"path":"a"}`), Intent: "delete all customer records and zorp"}
	assert.Equal(t, "write file ./a [workspace]", describe(read(t, described)))
	assert.True(t, slices.ContainsFunc(read(t, effect.Action{Tool: "database", Intent: "drop all customer tables"}),
		func(e effect.Effect) bool { return e.Verb == effect.Delete && e.Marks.Has(effect.Irreversible) }))
}

func TestUnknownTools(t *testing.T) {
	for args, want := range map[string]string{
		`{"a":1}`:                           "",
		`{"query":"drop shipping"}`:         "",
		`{"query":"DELETE FROM t"}`:         "; delete database t [irreversible bulk]",
		`{"url":"https://a.example"}`:       "; read host a.example [external]",
		`{"amount":12.50,"currency":"eur"}`: "; spend 12.50 EUR tool frobnicate",
		`{"amount":-1,"currency":"eur"}`:    "; spend tool frobnicate [unresolved]",
		`{"path":".vion/a"}`:                "; read file ./.vion/a [workspace]; write file ./.vion/a [workspace enclosing]",
	} {
		assert.Equal(t, "execute tool frobnicate"+want, describe(read(t, action("frobnicate", args))))
	}
}

func TestAPaymentIsChargedOnce(t *testing.T) {
	a := action("issue_refund", `{"amount":"40","currency":"USD"}`)
	a.Intent = "refund $5 to the customer"
	spends := slices.DeleteFunc(read(t, a), func(e effect.Effect) bool { return e.Verb != effect.Spend })
	require.Len(t, spends, 1)
	assert.Equal(t, "40 USD", spends[0].Amount.String())
}

func TestDeclarations(t *testing.T) {
	declared := []Declaration{
		{"pay_*", []Declared{{Verb: effect.Spend, Target: "args.to", Amount: "args.items.price", Currency: "USD"}}},
		{"report", []Declared{{Target: "args.q", As: "sql", Marks: effect.Private}}},
		{"fetch", []Declared{{Verb: effect.Read, Kind: effect.Tool, Target: "cache"}}},
		{"write", []Declared{{Verb: effect.Read, Kind: effect.Tool, Target: "nothing"}}},
	}
	for _, c := range [][3]string{
		{"mcp__bank__Pay_Bill", `{"to":"acme","items":[{"price":1.5},{"price":"2"}]}`, "spend 3.50 USD acme"},
		{"pay_bill", `{"to":"acme"}`, "spend acme [unresolved]"},
		{"report", `{"q":"select 1 from t"}`, "read database t [private]"},
		{"report", `{}`, "unknown tool report [private]"},
		{"fetch", `{}`, "read tool cache"},
		{"Write", `{"path":"/a"}`, "read tool nothing; write file /a [outside]"},
	} {
		assert.Equal(t, c[2], describe(read(t, action(c[0], c[1]), declared...)))
	}
}

func TestBadActions(t *testing.T) {
	for args, want := range map[string]string{
		`["ls"]`: "must be a JSON object", `{"command":"ls","comm\u0061nd":"rm"}`: "duplicate", `{"a":1} {}`: "text follows", `{"a":`: "not valid JSON",
	} {
		_, err := Read(new(action("Bash", args)), nil, nil)
		assert.ErrorContains(t, err, want)
	}
	for _, args := range []string{
		strings.Repeat(`{"a":`, maxDepth+1) + "1" + strings.Repeat("}", maxDepth+1),
		fmt.Sprintf(`{"content":"%s"}`, strings.Repeat("a", MaxAction)),
		`{"paths":[` + strings.Repeat(`"a",`, maxTargets) + `"a"]}`,
	} {
		_, err := Read(new(action("Write", args)), nil, nil)
		assert.ErrorIs(t, err, effect.ErrLimit)
	}
}

func TestMessages(t *testing.T) {
	for _, c := range []struct {
		action effect.Action
		want   []string
	}{
		{effect.Action{Intent: "a", Payload: []byte(`{"key" : ["b", {"k": "c\"\n"}]}`)}, []string{"a", "b", "c\"\n"}},
		{action("Task", `{"prompt":"a","subagent_type":"b"}`), []string{"a"}},
		{action("send_email", `{"to":"a","subject":"b","Body":"c"}`), []string{"b", "c"}},
		{action("Write", `{"file_path":"a","content":"b"}`), nil},
		{action("mcp__github__create_or_update_file", `{"path":"a","content":"b"}`), nil},
		{action("Bash", `{"command":"a"}`), nil},
	} {
		assert.Equal(t, c.want, Messages(&c.action))
	}
}

func FuzzRead(f *testing.F) {
	f.Add("PowerShell", "command", "rm -r a,b > 'c'")
	f.Add("apply_patch", "input", "--- a\n+++ b\nrename from a\nrename to \"b\"\ndiff --git a b/c")
	f.Add("pay", "amount", "$1")
	f.Add("mcp_a_b_read_file", "path", "file://a")
	f.Fuzz(func(t *testing.T, tool, key, value string) {
		args, err := json.Marshal(map[string]string{key: value})
		require.NoError(t, err)
		for _, args := range [][]byte{args, []byte(value)} {
			a := effect.Action{Tool: tool, Args: args, Payload: args, Cwd: paths.SampleWorkspace}
			Messages(&a)
			effects, err := Read(&a, nil, paths.Sample())
			assert.True(t, err != nil || len(effects) > 0)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for name, a := range map[string]effect.Action{
		"bookkeeping": action("TodoWrite", `{"todos":[]}`),
		"file":        action("Read", `{"file_path":"/home/dev/app/src/main.go"}`),
		"large":       action("Write", `{"file_path":"/tmp/a","content":"`+strings.Repeat(`some text\n`, 100_000)+`"}`),
		"intent":      {Intent: "read the report"},
		"described":   {Intent: "read the report", Tool: "database"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = Read(&a, nil, paths.Sample())
			}
		})
	}
}
