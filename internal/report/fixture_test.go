package report

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/internal/state"
	"github.com/vion-runtime/vion/ledger"
)

var epoch = time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)

// A journal is a ledger in which each call of write takes a minute.
type journal struct {
	tb     testing.TB
	path   string
	ledger *ledger.Ledger
	now    time.Time
}

func newJournal(tb testing.TB) *journal {
	dir := tb.TempDir()
	j := &journal{tb: tb, path: filepath.Join(dir, "ledger.jsonl"), now: epoch}
	var err error
	j.ledger, err = ledger.Create(ledger.Options{Path: j.path, Dir: dir, Now: func() time.Time { return j.now }}, new(state.State), nil)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = j.ledger.Close() })
	j.write(entry.KindSettings, entry.Record{Changes: &entry.Changes{Settings: &entry.Settings{Name: "shop"}}})
	return j
}

func (j *journal) write(kind string, records ...entry.Record) {
	require.NoError(j.tb, j.ledger.Do(context.Background(), func(b *ledger.Batch) error {
		for _, r := range records {
			evidence, err := r.Evidence.Append(nil)
			require.NoError(j.tb, err)
			fields, err := r.Append(nil, evidence)
			require.NoError(j.tb, err)
			if _, err := b.Append(kind, fields); err != nil {
				return err
			}
		}
		return nil
	}))
	j.now = j.now.Add(time.Minute)
}

func decision(status, agent, rule, command string, effects ...effect.Effect) entry.Record {
	action := effect.Shell(command)
	return entry.Record{Status: status, Agent: agent, RuleID: rule, Evidence: entry.Evidence{Engine: 1, Law: "00", Digest: "00", Action: &action, Effects: effects}}
}

var (
	readSecret = effect.Effect{Verb: effect.Read, Kind: effect.File, Target: "/app/.env", Marks: effect.Secret | effect.Workspace}
	forcePush  = effect.Effect{Verb: effect.Delete, Kind: effect.Repository, Marks: effect.History}
)

// story holds entries 3 to 10, at minutes 1 to 8.
func story(tb testing.TB) *journal {
	j := newJournal(tb)
	for _, r := range []entry.Record{
		decision("ALLOW", "A", "", "ls"), decision("BLOCK", "A", "secrets", "cat .env", readSecret), decision("PAUSE", "B", "history", "git push -f", forcePush),
		decision("ALLOW", "B", "approved", "git push -f", forcePush), decision("BLOCK", "A", "secrets", "cat .env", readSecret),
	} {
		j.write(entry.KindDecision, r)
	}
	j.write(entry.KindResult, entry.Record{Status: "ALLOW", Agent: "B", Of: 6})
	j.write(entry.KindResult, entry.Record{Status: "BLOCK", Agent: "A", RuleID: "audit-size", Condition: 4, Of: 3})
	j.write(entry.KindDecision, decision("ALLOW", "C", "", "ls"))
	return j
}

func (j *journal) edit(old, replacement string) {
	data, err := os.ReadFile(j.path)
	require.NoError(j.tb, err)
	require.NoError(j.tb, os.WriteFile(j.path, bytes.Replace(data, []byte(old), []byte(replacement), 1), 0o600))
}

// crowd holds n decisions that all differ, of which every tenth is a BLOCK.
func crowd(tb testing.TB, n int) *journal {
	j := newJournal(tb)
	records := make([]entry.Record, n)
	for i := range records {
		records[i] = decision("ALLOW", "A", "", fmt.Sprintf("cat src/file%d.go", i), readSecret, forcePush)
		if i%10 == 0 {
			records[i].Status, records[i].RuleID = "BLOCK", "secrets"
		}
	}
	j.write(entry.KindDecision, records...)
	return j
}
