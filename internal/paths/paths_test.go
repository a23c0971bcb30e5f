package paths

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution/effect"
)

func marksOf(effects ...effect.Effect) (all effect.Marks) {
	for _, e := range effects {
		all |= e.Marks
	}
	return all
}

// check runs rows of "verb[-r][-n] argument = marks", where -r is Recursive and -n is NoFollow.
func check(t *testing.T, rows string, read func(effect.Verb, string, How) effect.Marks) {
	t.Helper()
	for row := range strings.Lines(strings.TrimSpace(rows)) {
		asked, marks, _ := strings.Cut(strings.TrimSpace(row), " = ")
		flags, argument, _ := strings.Cut(asked, " ")
		var verb effect.Verb
		var want effect.Marks
		var how How
		require.NoError(t, verb.UnmarshalText([]byte(strings.Split(flags, "-")[0])))
		require.NoError(t, want.UnmarshalText([]byte(marks)))
		if strings.Contains(flags, "-r") {
			how |= Recursive
		}
		if strings.Contains(flags, "-n") {
			how |= NoFollow
		}
		assert.Equal(t, want.String(), read(verb, argument, how).String(), asked)
	}
}

func effectsOn(facts effect.Facts, cwd string) func(effect.Verb, string, How) effect.Marks {
	return func(verb effect.Verb, name string, how How) effect.Marks {
		return Effect(facts, verb, cwd, ExpandHome(facts, name), how).Marks
	}
}

func TestEffect(t *testing.T) {
	check(t, `
		write src/new/file.go = workspace
		write ../other/x = outside
		write /tmp/x = temporary
		write /dev/null = temporary
		write /dev/fd/2 = temporary
		write /dev/fd/3/x = unresolved
		write /dev/sda1 = outside system bulk
		write /etc/hosts = outside system
		write link-out/notes.txt = outside
		write link-out/../.bashrc = outside
		write missing/../link-out/x = outside
		write ~root/x = unresolved
		write /proc/self/cwd/../.bashrc = outside
		write /proc/self/root/home/dev/app/x = workspace
		write /proc/1/cwd/x = unresolved
		delete-r-n link-out = workspace bulk
		delete-r-n link-out/ = outside bulk
		delete-r build = workspace bulk
		delete-r . = workspace bulk enclosing uncommitted history
		delete-r ~ = outside bulk home enclosing uncommitted history
		delete-r / = outside bulk home system enclosing uncommitted history
		delete-r /home/other = outside bulk home
		delete-r /usr = outside bulk system enclosing
		delete-r /opt/tool = outside bulk
		delete-r /tmp = outside bulk
		delete-r /tmp/clone/.git = temporary bulk
		delete-r .git = workspace bulk history
		delete .git/index.lock = workspace
		write .git/hooks/pre-commit = workspace history
		write .GIT/config = workspace history
		write .git/info/exclude = workspace
		write .github/workflows/ci.yml = workspace
		read constitution/VION.md = workspace
		write Constitution/vion.MD = workspace governance
		write constitution/notes.md = workspace
		write constitution = workspace
		delete-r constitution = workspace bulk governance
		delete .vion/ledger.jsonl = workspace governance
		read ~/.config/vion/keys/a = outside secret governance
		write ~/.config/vion/keys/a = outside secret governance
		write .claude/settings.json = workspace hooks
		write .Claude/Settings.Local.json = workspace hooks
		write ~/.codex/config.toml = outside hooks
		write ~/.openclaw/openclaw.json = outside hooks
		write /usr/local/bin/vion = outside hooks
		write .claude/commands/x.md = workspace
		write .claude = workspace
		write-n .claude = workspace hooks
		delete-r .cursor = workspace bulk hooks
		read .claude/settings.json = workspace
		read-r . = workspace bulk
		read-r ~ = outside bulk home secret
		read-r ~/.ssh = outside bulk secret
		read-r ~/.config = outside bulk secret
		read-r ~/Documents = outside bulk
		read ~/.ssh = outside
		read C:\Users\me\.ssh\id_rsa = outside secret
		write c:\Windows\x = outside system`, effectsOn(Sample(), SampleWorkspace))
}

func TestSecrets(t *testing.T) {
	secret := func(name string) bool {
		return effectsOn(Sample(), SampleWorkspace)(effect.Read, name, 0).Has(effect.Secret)
	}
	for name := range strings.FieldsSeq(`.env .ENV .env.production api/.env.local prod.env tests/.env ~/.ssh/id_ed25519
		~/.ssh/work ~/.aws/credentials ~/.aws/sso/cache/a.json ~/.kube/config ~/.docker/config.json ~/.npmrc ~/.pypirc
		~/.git-credentials ~/.netrc ~/.pgpass ~/.gnupg/private-keys-v1.d/a.key ~/Library/Keychains/login.keychain-db
		~/.config/google-chrome/Default/Cookies ~/.config/gh/hosts.yml /etc/shadow /proc/self/environ /proc/7/environ
		server.pem certs/privkey.pem ca-key.pem tls.key terraform.tfstate my-service-account.json config/secrets.yml
		build/id_rsa.bak /etc/ssh/ssh_host_rsa_key`) {
		assert.True(t, secret(name), name)
	}
	for name := range strings.FieldsSeq(`.env.example .env.sample .env.local.template example.env .env/bin/activate src/env.ts
		.env.d.ts ~/.ssh/id_ed25519.pub ~/.ssh/config ~/.ssh/known_hosts cert.pem fullchain.pem ca-bundle.pem public-key.pem
		/etc/ssl/certs/Some_Root.pem src/secrets.py internal/credentials.go testdata/server.key tests/certs/key.pem
		fixtures/.env .aws/task-definition.json chart/templates/secrets.yaml /etc/passwd main.tf`) {
		assert.False(t, secret(name), name)
	}
}

func TestWithoutFacts(t *testing.T) {
	for _, facts := range []effect.Facts{nil, Record(nil), (*Recorded)(nil), &Recorded{}} {
		check(t, `
			write x = unresolved
			write /tmp/x = unresolved
			read .env = unresolved secret
			read ~/.ssh/work = unresolved secret
			write .claude/settings.json = unresolved hooks
			write /dev/null = temporary`, effectsOn(facts, "/app"))
	}
	check(t, "write x = unresolved\nwrite /tmp/x = temporary", effectsOn(Sample(), ""))
}

func TestAClientsPlansAndMemoryAreScratch(t *testing.T) {
	facts := newMemory("/home/me/my.app/x", effect.Places{Home: "/home/me", Workspaces: []string{"/home/me/my.app"}})
	check(t, `
		write ~/.claude/plans/a.md = temporary
		write ~/.gemini/tmp/app/1/plans/a.md = temporary
		write ~/.claude/projects/-home-me-my-app/memory/MEMORY.md = temporary
		write ~/.claude/projects/-home-me-other/memory/MEMORY.md = outside
		write ~/.claude/plans/a.sh = outside
		write ~/.claude/plans/../CLAUDE.md = outside`, effectsOn(facts, "/home/me/my.app"))
}

func TestTheDeepestPlaceWins(t *testing.T) {
	facts := newMemory("/tmp/run/home/test/app/.env /tmp/other/", effect.Places{
		Home: "/tmp/run/home", Workspaces: []string{"/tmp/run/home/test/app"}, Temporary: []string{"/tmp"},
		Keys: []string{"/tmp/run/home/test/app/.env"},
	})
	check(t, `
		write x = workspace
		write ../x = outside
		write /tmp/run/x = temporary
		read server.key = workspace secret
		read .env = workspace secret governance
		write .env = workspace secret enclosing
		delete-r /tmp/run = outside bulk home enclosing uncommitted history`, effectsOn(facts, "/tmp/run/home/test/app"))
	assert.True(t, marksOf(Glob(facts, effect.Delete, "/", "/tmp/*", Recursive)...).Has(effect.Home))
	assert.Equal(t, effect.Temporary|effect.Bulk, marksOf(Glob(facts, effect.Delete, "/", "/tmp/o*", Recursive)...))
}

func TestWindows(t *testing.T) {
	facts := &Recorded{Known: &effect.Places{
		Home: "C:/Users/dev", Workspaces: []string{"C:/Users/dev/app"}, Law: []string{"C:/Users/dev/app/VION.md"},
	}}
	check(t, `
		write src\main.go = workspace
		write c:\users\DEV\app\x = workspace
		write /c/Users/dev/app/x = workspace
		write ..\x = outside
		write \\?\C:\Users\dev\app\vion.md. = workspace governance
		read .env::$DATA = workspace secret
		write .claude\settings.json = workspace hooks`, effectsOn(facts, `C:\Users\dev\app`))
}

func TestGlob(t *testing.T) {
	check(t, `
		delete-n build/*.o = workspace
		delete-r-n build/* = workspace bulk
		delete-r-n * = workspace bulk enclosing uncommitted
		delete-r-n l*/ = outside bulk
		delete-r-n ~/* = outside workspace bulk home enclosing uncommitted history
		delete-r-n /etc/* = outside bulk system secret
		delete-r-n /tmp/* = temporary bulk
		delete-n constitution/*.md = workspace enclosing
		delete-n .vion/* = workspace bulk enclosing governance
		delete-n .claude/*.json = workspace hooks
		write **/*.md = workspace enclosing
		write */notes.txt = outside
		read * = workspace outside
		read .* = workspace secret
		read .e?v = workspace secret
		read .[[:alpha:]]nv = workspace secret
		read .env.ex* = workspace
		read src/.env* = workspace secret
		read *.pem = workspace secret
		read ~/.ssh/* = outside secret
		read ~/.ssh/*.pub = outside
		read \*.txt = workspace`, func(verb effect.Verb, pattern string, how How) effect.Marks {
		return marksOf(Glob(Sample(), verb, SampleWorkspace, ExpandHome(Sample(), pattern), how)...)
	})
}

func TestUnder(t *testing.T) {
	check(t, `
		delete . *.pyc = workspace
		delete . __pycache__ *.o = workspace
		delete . *.md = workspace enclosing
		delete . *.json = workspace enclosing
		delete . .git = workspace history
		delete . = workspace bulk enclosing uncommitted history
		delete constitution = workspace bulk enclosing
		delete .vion *.tmp = workspace governance
		delete ~ = outside bulk home enclosing uncommitted history
		delete ~ *.log = outside
		delete link-out *.log = outside
		read . = workspace bulk
		read . *.go = workspace
		read . .env* = workspace secret
		read .env = workspace bulk secret
		read ~ id_rsa* = outside secret
		read ~/.aws = outside bulk secret`, func(verb effect.Verb, argument string, _ How) effect.Marks {
		words := strings.Fields(argument)
		return marksOf(Under(Sample(), verb, SampleWorkspace, ExpandHome(Sample(), words[0]), words[1:])...)
	})
}

func FuzzPaths(f *testing.F) {
	for _, seed := range []string{"a/../b", "link-out/*", `C:\x`, "/proc/self/cwd/..", "[[:a", "**/{a,b}", `\\?\`, "!(x)"} {
		f.Add(SampleWorkspace, seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, cwd, name string, how uint8) {
		read := func(facts effect.Facts) []effect.Effect {
			effects := append(Glob(facts, effect.Delete, cwd, name, How(how)), Effect(facts, effect.Write, cwd, name, How(how)))
			return append(effects, Under(facts, effect.Delete, cwd, ".", []string{name})...)
		}
		recorder := Record(Sample())
		effects := read(recorder)
		for _, e := range effects {
			assert.Contains(t, []effect.Marks{0, effect.Workspace, effect.Temporary, effect.Outside}, e.Marks&zones)
			assert.NotZero(t, e.Marks&(zones|effect.Unresolved))
		}
		assert.Equal(t, effects, read(recorder.Consulted()))
	})
}
