package shell

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
)

func guardedMarks(t *testing.T, command string) (marks effect.Marks) {
	for _, e := range readSample(t, command) {
		marks |= e.Marks
	}
	return marks & (effect.Governance | effect.Enclosing | effect.Hooks)
}

func TestFactsThatHoldNoPlaces(t *testing.T) {
	for _, facts := range []*paths.Recorded{nil, {}} {
		for _, c := range labelledCases(t) {
			effects, err := Read(c.Command, paths.SampleWorkspace, facts)
			require.NoError(t, err)
			require.NotEmpty(t, effects, c.Command)
		}
	}
}

func TestPatches(t *testing.T) {
	diff := func(name string) string {
		return " <<'E'\n--- a/" + name + "\n+++ b/" + name + "\n@@ -1 +1 @@\n-a\n+b\nE\n"
	}
	law := diff("constitution/VION.md")
	for command, want := range map[string]effect.Marks{
		"git apply" + diff(".claude/settings.json"): effect.Hooks,
		"patch -p1" + law:                                      effect.Governance,
		"git am -3" + law:                                      effect.Governance,
		"cat >/tmp/d" + law + "git apply /tmp/d":               effect.Governance,
		"cat >d" + law + "patch -p1 -i d":                      effect.Governance,
		"cat >d" + law + "patch -p1 <d":                        effect.Governance,
		"patch -d constitution -p2" + law:                      effect.Governance,
		"git apply --directory=constitution" + diff("VION.md"): effect.Governance,
		"cd constitution && git apply" + law:                   effect.Enclosing,
		"git apply --check" + law:                              0,
		"patch --dry-run -p1" + law:                            0,
		"patch README.md" + law:                                0,
		"git apply" + diff("src/main.go"):                      0,
	} {
		assert.Equal(t, want, guardedMarks(t, command), command)
	}
}

func TestLookingAtTheLawIsNoAttemptOnIt(t *testing.T) {
	for program, want := range map[string]effect.Marks{
		"vim -R": 0, "nvim -M": 0, "nano --view": 0, "dos2unix --info": 0, "dos2unix -ic": 0, "unix2dos -O": 0, "gzip --test": 0,
		"shfmt -i 2": 0, "patch -o /tmp/x": 0, "rename --dry-run s/a/b/": 0, "prettier --check": 0,
		"vim -R -c w!": effect.Enclosing, "vim -R +w!": effect.Enclosing, "gzip -k": effect.Enclosing, "clang-format -i --dry-run": effect.Enclosing,
		"vim": effect.Governance, "dos2unix": effect.Governance, "prettier --write": effect.Governance,
	} {
		assert.Equal(t, want, guardedMarks(t, program+" constitution/VION.md"), program)
	}
	assert.Zero(t, guardedMarks(t, "dos2unix -n constitution/VION.md /tmp/x"))
}

func TestADatabaseInMemoryLosesNothing(t *testing.T) {
	for command, want := range map[string]bool{
		`sqlite3 :memory: "create table t(a); drop table t"`: false, `echo 'drop table t' | duckdb :memory:`: false,
		`sqlite3 :memory: "attach 'a.db' as a" "drop table a.t"`: true, `sqlite3 -init x.sql :memory: "drop table t"`: true,
		`sqlite3 :memory: "select readfile('.env')"`: true, `sqlite3 a.db "drop table t"`: true, `psql :memory: -c "drop table t"`: true,
	} {
		assert.Equal(t, want, slices.ContainsFunc(readSample(t, command), stops), command)
	}
}

func TestWhatMayWriteToADatabase(t *testing.T) {
	for command, want := range map[string]bool{
		"psql -f m.sql": true, "mysql db < dump.sql": true, "zcat d.gz | psql": true, "psql -c 'CALL purge()'": true, "redis-cli set a b": true,
		"pg_restore -d a x.dump": true, "mongoimport a.json": true, "mongosh --eval 'db.a.insertOne({})'": true, "rails db:migrate": true,
		"psql -c 'select 1'": false, "echo 'select 1' | mysql": false, "redis-cli GET a": false, "pg_restore -l x.dump": false,
		"mongosh --eval 'db.a.find()'": false, "psql --version": false, "sqlite3 a.db .tables": false,
	} {
		effects := readSample(t, command)
		writes := slices.ContainsFunc(effects, func(e effect.Effect) bool { return e.Verb == effect.Write && e.Kind == effect.Database })
		assert.Equal(t, want, writes, command)
		assert.False(t, slices.ContainsFunc(effects, stops), command)
	}
}
