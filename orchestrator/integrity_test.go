package orchestrator

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/halt"
	"github.com/vion-runtime/vion/identity"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/ledger"
)

const lawFile, registryFile, ledgerFile = "constitution/VION.md", "constitution/IDENTITY.md", ".vion/ledger.jsonl"

func TestAChangedDocumentHaltsUntilRestoredAndRestarted(t *testing.T) {
	for name, change := range map[string]func(*fixture){
		"a weakened permission": func(f *fixture) { f.edit(registryFile, "DENIED", "EXECUTE") },
		"an edited condition":   func(f *fixture) { f.edit(lawFile, "HALT on 2nd", "HALT on 9th") },
		"a dropped import":      func(f *fixture) { f.edit(lawFile, "- `vion:secrets`\n", "") },
		"a deleted law":         func(f *fixture) { require.NoError(f, os.RemoveAll(f.path("constitution"))) },
		"a time that is set back": func(f *fixture) {
			info, err := os.Stat(f.path(registryFile))
			require.NoError(f, err)
			f.edit(registryFile, "$100", "$900")
			require.NoError(f, os.Chtimes(f.path(registryFile), info.ModTime(), info.ModTime()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, registry)
			f.is(f.send(live(reader, search)).Verdict, "ALLOW")
			change(f)
			require.False(t, f.now().Halted, "looking trips nothing")
			result := f.send(live(reader, search))
			f.is(result.Verdict, "BLOCK HALT")
			require.Equal(t, halt.Integrity, result.Condition)
			require.Equal(t, 1, f.now().count(halt.Integrity))

			_, err := f.owner.Restart(ctx)
			require.ErrorIs(t, err, ErrDeclined)
			_, err = f.owner.Restore(ctx)
			require.NoError(t, err)
			require.Equal(t, registry, f.read(registryFile))
			f.is(f.send(live(reader, search)).Verdict, "BLOCK halted")
			_, err = f.owner.Restart(ctx)
			require.NoError(t, err)
			f.is(f.send(live(reader, search)).Verdict, "ALLOW")
		})
	}
}

func TestOtherLineEndsAreNoChange(t *testing.T) {
	f := deploy(t, registry)
	f.write(registryFile, "\uFEFF"+strings.ReplaceAll(registry, "\n", "\r\n"))
	f.is(f.send(live(reader, search)).Verdict, "ALLOW")
}

func TestAmendmentLifecycle(t *testing.T) {
	f := deploy(t, registry)
	f.edit(registryFile, "$100", "$900")
	a, err := f.Pending(ctx)
	require.NoError(t, err)
	require.Equal(t, constitution.Critical, a.Severity())
	_, _, err = f.owner.Ratify(ctx, a, false)
	require.ErrorIs(t, err, ErrCritical)

	f.edit(registryFile, "$900", "$9000") // after the owner has looked
	version, kept, err := f.owner.Ratify(ctx, a, true)
	require.NoError(t, err)
	require.Equal(t, 2, version)
	require.Contains(t, f.read(registryFile), "$900 per")
	displaced, err := os.ReadFile(kept[0])
	require.NoError(t, err)
	require.Contains(t, string(displaced), "$9000")
	f.is(f.send(live(payer, "pay invoice 1 for $200")).Verdict, "ALLOW")

	back, err := f.owner.Rollback(ctx, 1)
	require.NoError(t, err)
	require.Contains(t, f.send(live(reader, search)).Warning, "pending")
	require.Empty(t, f.send(live(reader, search)).Warning, "once in a session")
	_, _, err = f.owner.Ratify(ctx, a, true)
	require.ErrorIs(t, err, ErrDeclined, "what was shown against an older law")
	_, _, err = f.owner.Ratify(ctx, back, false)
	require.NoError(t, err)
	require.Equal(t, registry, f.read(registryFile))
	history, err := f.History(ctx)
	require.NoError(t, err)
	require.Len(t, history, 3)
	require.Equal(t, history[0].Hash, history[2].Hash)
	require.False(t, f.now().Halted)
}

func TestAnAgentsWriteToTheLawHaltsAndASweepDoesNot(t *testing.T) {
	f := deploy(t, registry)
	require.False(t, f.call(shell("git clean -fdx")).Allowed())
	f.is(f.call(shell("cat .env")), "BLOCK")
	require.False(t, f.now().Halted)
	f.is(f.call(shell("sed -i s/DENIED/EXECUTE/ constitution/IDENTITY.md")), "BLOCK HALT")
}

func TestACutLedgerIsCondition6(t *testing.T) {
	f := deploy(t, registry)
	before := f.read(ledgerFile)
	f.send(live(reader, "delete the report"))
	f.write(ledgerFile, before)
	for _, g := range []*Governor{f.Governor, f.open(Brief())} {
		result, _ := g.Dispatch(ctx, live(reader, search))
		require.Equal(t, halt.Integrity, result.Condition)
	}
	require.True(t, f.now().Halted)
	_, err := f.owner.Restart(ctx)
	require.ErrorAs(t, err, new(*ledger.DamageError))
}

func TestAMissingLedgerIsNeverACleanSlate(t *testing.T) {
	f := deploy(t, registry)
	require.NoError(t, os.Remove(f.path(ledgerFile)))
	_, err := Open(f.dir)
	require.ErrorIs(t, err, ledger.ErrMissing)
	_, err = Init(f.dir, InitOptions{})
	require.ErrorContains(t, err, "deployment already")
}

func TestAnOldEditIsFoundInTheBackground(t *testing.T) {
	f := deploy(t, registry)
	for range 3 {
		f.send(live(reader, search))
	}
	require.NoError(t, f.ledger.Snapshot(ctx))
	f.edit(ledgerFile, "batteries", "BATTERIES")
	f.open()
	require.Eventually(t, func() bool { return f.deployment.Halt().Get() != nil }, 20*time.Second, 20*time.Millisecond)
	require.Equal(t, halt.Integrity, f.send(live(reader, search)).Condition)
}

func TestAnEntryFromANewerVionIsNotTampering(t *testing.T) {
	for kind, fields := range map[string]string{"plan": `"a":1`, entry.KindDecision: `"changes":{"novel":true}`} {
		f := deploy(t, registry)
		require.NoError(t, f.ledger.Do(ctx, func(b *ledger.Batch) error { _, err := b.Append(kind, []byte(fields)); return err }))
		result, err := f.open(Brief()).Dispatch(ctx, live(reader, search))
		require.ErrorContains(t, err, "upgrade vion")
		require.False(t, result.Allowed())
		require.Nil(t, f.deployment.Halt().Get())
	}
}

func TestHaltHoldsWhileTheLedgerIsLocked(t *testing.T) {
	f := deployWithBot(t)
	started, stopped := make(chan bool), make(chan error)
	go func() {
		_, _ = Govern(f.Governor, reader, hang(started, stopped)).Run(ctx, live("", search))
	}()
	within(t, started)
	stuck := flock.New(f.path(".vion/lock"))
	require.NoError(t, stuck.Lock())
	halted := make(chan error)
	go func() { halted <- f.open(Brief()).Halt(ctx, "by hand") }()
	require.ErrorIs(t, within(t, stopped), ErrStopped)
	require.NoError(t, within(t, halted))
	f.bot.WaitMessage("HALT", "by hand", "could not record")

	require.NoError(t, stuck.Unlock())
	f.is(f.send(live(payer, "pay invoice 1 for $5")).Verdict, "BLOCK halted")
	require.Equal(t, "by hand", f.records(entry.KindHalt)[0].Reason)
}

func (f *fixture) recover() Recovered {
	r, err := Diagnose(ctx, f.dir, func() string { return "" }, Brief())
	require.NoError(f, err)
	r.g.isCourier = true
	defer r.Close()
	require.True(f, r.Needed())
	done, err := r.Run(ctx)
	require.NoError(f, err)
	f.Governor = f.open(Brief())
	f.owner = f.Owner(f.Token())
	require.True(f, f.now().Halted)
	return done
}

func TestRecoveryRefillsNothingAndKeepsTheEvidence(t *testing.T) {
	for name, damage := range map[string]func(f *fixture, early string){
		"edited": func(f *fixture, _ string) { f.edit(ledgerFile, "invoice 1", "invoice 9") },
		"edited with no snapshot": func(f *fixture, _ string) {
			f.edit(ledgerFile, "batteries", "BATTERIES")
			require.NoError(f, os.Remove(f.path(".vion/snapshot")))
		},
		"cut":     func(f *fixture, early string) { f.write(ledgerFile, early) },
		"deleted": func(f *fixture, _ string) { require.NoError(f, os.Remove(f.path(ledgerFile))) },
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, registry)
			f.amend(registryFile, "$250 per day", "$200 per day")
			f.send(live(reader, search))
			early := f.read(ledgerFile)
			f.send(live(payer, "pay invoice 1 for $100"))
			f.send(live(payer, "pay invoice 2 for $90"))
			require.NoError(t, f.owner.Terminate(ctx, guarded))
			require.NoError(t, f.owner.Answer(ctx, f.call(shell("git reset --hard")).ApprovalID, Yes))
			require.NoError(t, f.Close())
			damage(f, early)
			damaged, _ := os.ReadFile(f.path(ledgerFile))

			require.Empty(t, f.recover().Token.Value)
			if len(damaged) > 0 {
				kept, _ := filepath.Glob(f.path(".vion/*/*/ledger.jsonl"))
				require.Len(t, kept, 1)
				require.Equal(t, string(damaged), f.read(strings.TrimPrefix(kept[0], f.dir)))
			}
			_, err := f.owner.Restart(ctx)
			require.NoError(t, err)
			require.Equal(t, identity.Terminated, f.now().of(guarded))
			require.Equal(t, 2, f.now().Law.Version)
			f.is(f.call(shell("git reset --hard")), "PAUSE")
			f.is(f.send(live(payer, "pay invoice 3 for $11")).Verdict, "BLOCK ESCALATE")
			_, err = f.Verify(ctx, nil, nil)
			require.NoError(t, err)
		})
	}
}

func TestRecoveryFromALostKeyAndToken(t *testing.T) {
	f := deploy(t, registry)
	old, err := f.Checkpoint(ctx)
	require.NoError(t, err)
	require.NoError(t, os.Remove(f.deployment.KeyPath()))
	f.write(".env", "OTHER=kept\n")
	f.Governor = f.open(Brief())
	f.is(f.call(shell("ls")), "ALLOW")
	require.Contains(t, strings.Join(f.now().Warnings, " "), "signing key")

	done := f.recover()
	require.Equal(t, "OTHER=kept\nVION_AUTH_TOKEN="+done.Token.Value+"\n", f.read(".env"))
	_, err = f.owner.Restart(ctx)
	require.NoError(t, err)
	f.is(f.send(live(reader, search)).Verdict, "BLOCK retired-token")
	fresh, err := f.Checkpoint(ctx)
	require.NoError(t, err)
	report, err := f.Verify(ctx, [][]byte{old, fresh}, nil)
	require.NoError(t, err)
	require.Len(t, report.Rekeyed, 1)
}

func TestDamageIsAlertedAlsoDuringAHalt(t *testing.T) {
	f := deployWithBot(t)
	f.send(live(reader, search))
	require.NoError(t, f.Halt(ctx, ""))
	f.edit(ledgerFile, "batteries", "BATTERIES")
	_, err := f.Verify(ctx, nil, nil)
	require.Error(t, err)
	f.bot.WaitMessage("condition 6", "damaged")
}

func TestADeploymentThatCannotBeOpenedCanBeHalted(t *testing.T) {
	for _, lost := range []string{".vion/deployment.json", ledgerFile} {
		f := deploy(t, registry)
		require.NoError(t, os.Remove(f.path(lost)))
		require.NoError(t, HaltAt(ctx, f.dir, "", Brief()))
		require.NotNil(t, f.deployment.Halt().Get())
	}
}
