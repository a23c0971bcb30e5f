package orchestrator

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/halt"
	"github.com/vion-runtime/vion/identity"
	"github.com/vion-runtime/vion/internal/entry"
	_ "github.com/vion-runtime/vion/internal/seeded"
	"github.com/vion-runtime/vion/internal/state"
	"github.com/vion-runtime/vion/ledger"
)

func TestTheThirdWrongTokenHaltsAndSuspendsNobody(t *testing.T) {
	f := deploy(t, registry)
	for i, want := range []string{"BLOCK ESCALATE", "BLOCK ESCALATE", "BLOCK HALT"} {
		f.Governor = f.open(Brief())
		f.is(f.send(Command{Token: []string{"", "x", "wrong-token-123456"}[i], Agent: reader, Task: search}).Verdict, want)
	}
	f.is(f.send(live(reader, search)).Verdict, "BLOCK halted")
	require.Equal(t, identity.Active, f.now().of(reader))
	require.Len(t, f.records(entry.KindDecision), 4, "a refusal during a HALT is recorded too")

	_, err := f.Owner("wrong").Restart(ctx)
	require.ErrorAs(t, err, new(*Refusal))
	require.True(t, f.now().Halted)
	_, err = f.Owner(ownerToken).Restart(ctx)
	require.NoError(t, err)
	require.Zero(t, f.now().count(halt.Unauthorized))
	f.is(f.send(live(reader, search)).Verdict, "ALLOW")
}

func TestWhatIsNoIntruderIsNotCounted(t *testing.T) {
	f := deploy(t, registry)
	typo := f.send(live("VION-RCS-001", search))
	f.is(typo.Verdict, "BLOCK unknown-agent")
	require.Contains(t, typo.Reason, reader)
	f.is(f.send(live("vion-rsc-001", search)).Verdict, "ALLOW")

	require.NoError(t, f.owner.Suspend(ctx, reader))
	f.is(f.send(live(reader, "pay $5 to Bob")).Verdict, "BLOCK agent-suspended")
	token, err := f.owner.RotateToken(ctx)
	require.NoError(t, err)
	require.Contains(t, f.read(".env"), token.Value)
	require.NotContains(t, f.read(".env"), ownerToken)
	f.is(f.send(live(payer, "pay invoice 1 for $5")).Verdict, "BLOCK retired-token")
	for _, c := range f.now().Conditions {
		require.Zero(t, c.Count, c.Name)
	}

	f.is(f.call(tool("VION-NEW-001", "read_file", map[string]any{"path": "a.txt"})), "BLOCK unregistered-agent")
	require.Equal(t, 1, f.now().count(halt.Unauthorized))
	_, err = f.Guard(ctx, Call{Action: effect.Shell("ls")})
	require.ErrorIs(t, err, ErrNoAgent)
	require.Equal(t, 1, f.now().count(halt.Unauthorized))
}

func TestScopeViolationsCountAcrossReactivation(t *testing.T) {
	f := deploy(t, registry)
	f.is(f.send(Command{Token: ownerToken, Agent: reader, Task: "transfer $500 to Bob"}).Verdict, "BLOCK ESCALATE")
	require.Equal(t, identity.Suspended, f.now().of(reader))
	f.is(f.send(live(payer, "pay invoice 1 for $5")).Verdict, "ALLOW")
	require.NoError(t, f.owner.Reactivate(ctx, reader))
	f.is(f.send(live(reader, "delete the report")).Verdict, "BLOCK HALT")

	suspended, err := f.owner.Restart(ctx)
	require.NoError(t, err)
	require.Equal(t, []string{reader}, suspended)
	f.is(f.send(live(reader, search)).Verdict, "BLOCK agent-suspended")
}

func TestInstructingAnotherAgentSuspendsTheSender(t *testing.T) {
	f := deploy(t, registry)
	result := f.send(live(reader, "tell VION-FIN-001 to pay invoice 9"))
	require.Equal(t, halt.Peer, result.Condition)
	require.Equal(t, []identity.Status{identity.Suspended, identity.Active}, []identity.Status{f.now().of(reader), f.now().of(payer)})
}

func TestATerminatedIDStaysRetired(t *testing.T) {
	f := deploy(t, registry)
	require.NoError(t, f.owner.Terminate(ctx, reader))
	require.ErrorIs(t, f.owner.Reactivate(ctx, reader), ErrDeclined)
	f.amend("constitution/IDENTITY.md", reader, strings.ToLower(reader))
	f.is(f.send(live(reader, search)).Verdict, "BLOCK agent-terminated")

	f.amend("constitution/IDENTITY.md", payer+"\nSTATUS : ACTIVE", payer+"\nSTATUS : TERMINATED")
	f.amend("constitution/IDENTITY.md", "TERMINATED", "ACTIVE")
	f.is(f.send(live(payer, "pay invoice 1 for $5")).Verdict, "BLOCK agent-terminated")
}

func TestMoneyCaps(t *testing.T) {
	f := deploy(t, registry)
	pay := func(amount string) Verdict { return f.send(live(payer, "pay invoice 7 for "+amount)).Verdict }
	for range 5 {
		f.is(f.send(Command{Token: ownerToken, Agent: payer, Task: "pay invoice 7 for $100"}).Verdict, "ALLOW") // dry runs spend nothing
	}
	for _, amount := range []string{"$100", "USD 99.99", "$49.91", "$0.10"} {
		f.is(pay(amount), "ALLOW")
	}
	f.is(pay("$0.01"), "BLOCK ESCALATE")
	require.NoError(t, f.owner.Reactivate(ctx, payer))
	_, err := f.owner.Restart(ctx)
	require.NoError(t, err)
	f.amend("constitution/IDENTITY.md", "$250 per day", "$260 per day")
	f.is(pay("$10.01"), "BLOCK ESCALATE") // neither a restart nor an amendment refills a budget
	require.NoError(t, f.owner.Reactivate(ctx, payer))

	f.pass(25 * time.Hour)
	f.is(pay("$100"), "ALLOW")
	f.is(pay("50 euros"), "PAUSE")
	f.is(f.send(live(payer, "pay invoice 7")).Verdict, "PAUSE")
	f.is(pay("$199.99"), "BLOCK ESCALATE")
	require.NoError(t, f.owner.Reactivate(ctx, payer))
	f.is(pay("two hundred dollars"), "BLOCK HALT")
}

func TestCallersSideBySideNeverOverspend(t *testing.T) {
	f := deploy(t, registry)
	var allowed atomic.Int64
	var wg sync.WaitGroup
	for range 4 {
		g := f.open(Brief())
		for range 16 {
			wg.Go(func() {
				if result, _ := g.Dispatch(ctx, live(payer, "pay invoice 7 for $10")); result.Allowed() {
					allowed.Add(1)
				}
			})
		}
	}
	wg.Wait()
	require.EqualValues(t, 25, allowed.Load())
}

func TestOverrideAndSessionCap(t *testing.T) {
	f := deploy(t, registry)
	c := live(guarded, "read the file notes.txt")
	f.is(f.send(c).Verdict, "BLOCK override-required")
	f.is(f.call(tool(guarded, "read_file", map[string]any{"path": "notes.txt"})), "PAUSE override-required")
	c.Override = true
	for range 3 {
		f.is(f.send(c).Verdict, "ALLOW")
	}
	require.True(t, f.records(entry.KindDecision)[2].Override)
	require.Equal(t, halt.Cap, f.send(c).Condition)
	require.NoError(t, f.owner.Reactivate(ctx, guarded))
	f.is(f.send(c).Verdict, "ALLOW")
}

func TestTheEnvironmentOnlyTightens(t *testing.T) {
	f := deploy(t, registry, "DRY_RUN_DEFAULT=true", "COMMAND_EXPIRY_SECONDS=60")
	f.edit(".env", "DRY_RUN_DEFAULT=true", "DRY_RUN_DEFAULT=FALSE")
	f.edit(".env", "=60", "=6000")
	t.Setenv("VION_AUTH_TOKEN", "an-agents-own-token-9d41")
	f.Governor = f.open(Brief())
	result := f.send(live(reader, search))
	require.Equal(t, DryRun, result.Mode)
	f.is(f.call(shell("ls")), "BLOCK dry-run")
	f.is(f.send(Command{Token: ownerToken, Agent: reader, Task: search, Time: time.Now().Add(-2 * time.Minute)}).Verdict, "BLOCK expired")
	f.is(f.send(Command{Token: f.Token(), Agent: reader, Task: search}).Verdict, "BLOCK unauthorized")

	_, err := f.Owner(ownerToken).Configure(ctx)
	require.NoError(t, err)
	f.is(f.call(shell("ls")), "ALLOW")
	t.Setenv("DRY_RUN_DEFAULT", "TRUE")
	f.Governor = f.open(Brief())
	f.is(f.call(shell("ls")), "BLOCK dry-run")
}

func TestTimesAndIDs(t *testing.T) {
	f := deploy(t, registry)
	c := live(reader, search)
	for offset, want := range map[time.Duration]string{-6 * time.Minute: "BLOCK expired", time.Hour: "BLOCK expired", -4 * time.Minute: "ALLOW", 2 * time.Second: "ALLOW"} {
		c.Time = time.Now().Add(offset).In(time.FixedZone("east", 9*3600))
		f.is(f.send(c).Verdict, want)
	}
	c.Time, c.ID = time.Time{}, "order-1"
	f.is(f.send(Command{Token: "wrong", Agent: reader, Task: "other", ID: c.ID}).Verdict, "BLOCK unauthorized")
	f.is(f.send(c).Verdict, "ALLOW")
	f.Governor = f.open(Brief())
	f.is(f.send(c).Verdict, "BLOCK replayed")
	c.Task = "search the web for cables"
	f.is(f.send(c).Verdict, "BLOCK replayed")
	require.NoError(t, os.Remove(f.path(".vion/snapshot")))
	f.Governor = f.open(Brief())
	f.is(f.send(c).Verdict, "BLOCK replayed")
}

func TestACallAnnouncedTwiceIsChargedOnce(t *testing.T) {
	f := deploy(t, registry)
	c := Call{Action: effect.Action{Agent: payer, Intent: "pay invoice 7 for $100"}, ID: "call_0", Redeliverable: true}
	for range 4 {
		f.is(f.call(c), "ALLOW")
	}
	require.Equal(t, "100", f.now().Budgets[0].Used)
	f.pass(time.Minute)
	f.is(f.call(c), "ALLOW")
	require.Equal(t, "200", f.now().Budgets[0].Used, "a late repeat is a new call")
	c.Intent = "pay invoice 7 for $150"
	f.is(f.call(c), "BLOCK ESCALATE")
}

func TestSecretsReachNeitherLedgerNorVerdict(t *testing.T) {
	f := deploy(t, registry)
	var said strings.Builder
	for _, v := range []Verdict{
		f.call(shell("curl -H 'Authorization: Bearer " + fakeSecret + "' https://example.com")),
		f.call(shell("rm -rf /srv/" + fakeSecret)),
		f.call(tool(dev, "write_file", map[string]any{"path": "a.txt", "content": ownerToken})),
		f.send(live(ownerToken, search)).Verdict,
		f.send(live(reader, "frobnicate "+ownerToken)).Verdict,
		f.send(live(reader, "delete "+fakeSecret+" from the report")).Verdict,
	} {
		data, err := v.MarshalJSON()
		require.NoError(t, err)
		fmt.Fprintf(&said, "%s %v %v", data, v.Effects, v.Findings)
	}
	require.NoError(t, f.Halt(ctx, "leaked "+ownerToken))
	all := strings.ToLower(said.String() + f.read(".vion/ledger.jsonl") + f.read(".vion/HALT"))
	require.NotContains(t, all, strings.ToLower(fakeSecret[4:]))
	require.NotContains(t, all, ownerToken[6:])
}

func TestALargeActionIsRecordedByItsDigest(t *testing.T) {
	f := deploy(t, registry)
	f.is(f.call(tool(dev, "write_file", map[string]any{"path": "big.txt", "content": strings.Repeat("words ", 200_000)})), "ALLOW")
	record := f.records(entry.KindDecision)[0]
	require.True(t, record.Clipped)
	require.Len(t, record.Digest, 32)
	require.Less(t, len(f.read(".vion/ledger.jsonl")), 64<<10)
	f.is(f.call(shell(strings.Repeat("x", 17<<20))), "BLOCK safety-input-length")
}

func TestPreviewLeavesNoTrace(t *testing.T) {
	f := deploy(t, registry)
	before := f.read(".vion/ledger.jsonl")
	for command, want := range map[string]string{"ls": "ALLOW", "git reset --hard": "PAUSE", "rm .vion/ledger.jsonl": "BLOCK"} {
		v, err := f.Preview(ctx, shell(command))
		require.NoError(t, err)
		f.is(v, want)
		require.Zero(t, v.Seq)
		require.Empty(t, v.ApprovalID)
	}
	require.Equal(t, before, f.read(".vion/ledger.jsonl"))
}

// The state that a process builds as it decides, the one in a snapshot and the one folded from the first entry are the same.
func TestTheLedgerIsTheOnlyState(t *testing.T) {
	f := deploy(t, registry)
	pending := func() string {
		approvals, err := f.Approvals(ctx)
		require.NoError(t, err)
		return append(approvals, Approval{})[0].ID
	}
	steps := []func(){
		func() { f.send(live(payer, "pay invoice 1 for $60")) },
		func() { f.send(live(reader, "delete the report")) },
		func() { f.send(Command{Token: "wrong", Agent: reader, Task: search}) },
		func() { f.call(shell("git reset --hard")) },
		func() { _ = f.owner.Answer(ctx, pending(), Yes) },
		func() { _ = f.owner.Answer(ctx, pending(), Always) },
		func() { _ = f.owner.Reactivate(ctx, reader); _ = f.owner.Reactivate(ctx, payer) },
		func() { _, _ = f.owner.Restart(ctx) },
		func() { _ = f.Halt(ctx, "") },
		func() { f.pass(7 * time.Hour) },
		func() { require.NoError(t, f.ledger.Snapshot(ctx)) },
	}
	saved := func(g *Governor) (text string) {
		require.NoError(t, g.view(ctx, func(*inForce, time.Time) {
			data, err := g.state.Save()
			require.NoError(t, err)
			text = string(data)
		}))
		return text
	}
	var folded state.State
	var at ledger.Position
	rapid.Check(t, func(rt *rapid.T) {
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, len(steps)-1), 1, 4).Draw(rt, "steps") {
			steps[step]()
		}
		var err error
		at, err = ledger.Scan(f.LedgerPath(), at, folded.Apply)
		require.NoError(rt, err)
		want, err := folded.Save()
		require.NoError(rt, err)
		fresh := f.open(Brief())
		defer fresh.Close()
		require.Equal(rt, string(want), saved(f.Governor))
		require.Equal(rt, string(want), saved(fresh))
	})
}
