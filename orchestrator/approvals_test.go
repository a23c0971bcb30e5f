package orchestrator

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/internal/entry"
)

const reset = "git reset --hard"

func (f *fixture) pause(c Call) string {
	f.Helper()
	v := f.call(c)
	f.is(v, "PAUSE")
	require.NotEmpty(f, v.ApprovalID)
	return v.ApprovalID
}

func TestYesIsForThoseBytesAndThatAgentOnce(t *testing.T) {
	f := deploy(t, registry+block("VION-DEV-002", "PERMISSIONS :", "- Anything : EXECUTE"))
	id := f.pause(shell(reset))
	require.Equal(t, id, f.pause(shell(reset)), "a retry asks no second time")
	require.ErrorAs(t, f.Owner(id).Answer(ctx, id, Yes), new(*Refusal), "the id is no credential")
	require.NoError(t, f.owner.Answer(ctx, id, Yes))
	require.ErrorIs(t, f.owner.Answer(ctx, id, Always), ErrDeclined)

	f.pause(shell(reset + " "))
	other, elsewhere := shell(reset), shell(reset)
	other.Agent, elsewhere.Cwd = "VION-DEV-002", "constitution/.."+"/src"
	f.pause(other)
	f.pause(elsewhere)

	var allowed atomic.Int64
	var wg sync.WaitGroup
	for range 8 {
		g := f.open(Brief())
		wg.Go(func() {
			if v, _ := g.Guard(ctx, shell(reset)); v.Allowed() {
				allowed.Add(1)
			}
		})
	}
	wg.Wait()
	require.EqualValues(t, 1, allowed.Load())
}

func TestAnApprovalEnds(t *testing.T) {
	for name, end := range map[string]func(*fixture){
		"by time": func(f *fixture) { f.pass(16 * time.Minute) },
		"by a HALT": func(f *fixture) {
			require.NoError(f, f.Halt(ctx, ""))
			_, err := f.owner.Restart(ctx)
			require.NoError(f, err)
		},
		"by a suspension": func(f *fixture) {
			require.NoError(f, f.owner.Suspend(ctx, dev))
			require.NoError(f, f.owner.Reactivate(ctx, dev))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, registry)
			answered, open := f.pause(shell(reset)), f.pause(shell("npm publish"))
			require.NoError(t, f.owner.Answer(ctx, answered, Yes))
			end(f)
			require.ErrorIs(t, f.owner.Answer(ctx, open, Yes), ErrDeclined)
			require.NotEqual(t, answered, f.pause(shell(reset)))
		})
	}
}

func TestNoAndBlock(t *testing.T) {
	f := deploy(t, registry)
	require.NoError(t, f.owner.Answer(ctx, f.pause(shell(reset)), No))
	f.is(f.call(shell(reset)), "BLOCK owner-denied")
	require.Empty(t, f.call(shell("cat ~/.ssh/id_rsa")).ApprovalID)
}

func TestEverythingIsCheckedAgainAtUse(t *testing.T) {
	f := deploy(t, registry)
	require.NoError(t, os.Symlink("/srv/one", f.path("out")))
	write := shell("echo x > out/file")
	require.NoError(t, f.owner.Answer(ctx, f.pause(write), Yes))
	require.NoError(t, os.Remove(f.path("out")))
	require.NoError(t, os.Symlink("/srv/two", f.path("out")))
	f.pause(write)

	require.NoError(t, f.owner.Answer(ctx, f.pause(shell("npm publish")), Yes))
	f.amend(registryFile, "- Anything : EXECUTE", "- Read files : READ")
	f.is(f.call(shell("npm publish")), "BLOCK")
}

func TestAlwaysCoversTheEffectsAndNeverTheWrapper(t *testing.T) {
	f := deploy(t, registry)
	require.NoError(t, f.owner.Answer(ctx, f.pause(shell("sh -c 'echo 1 > /srv/report.txt'")), Always))
	f.is(f.call(shell("sh -c 'echo 2 > /srv/report.txt'")), "ALLOW granted")
	f.pause(shell("sh -c 'echo 1 > /srv/other.txt'"))
	f.pause(shell("sh -c 'rm /srv/report.txt'"))
	f.pause(shell("sh -c 'echo 1 > /srv/report.txt; " + reset + "'"))

	require.NoError(t, f.owner.Answer(ctx, f.pause(shell(`rm -rf "$A"`)), Always))
	f.is(f.call(shell(`rm -rf "$A"`)), "ALLOW")
	f.pause(shell(`rm -rf "$B"`))

	require.NoError(t, f.owner.Answer(ctx, f.pause(shell("git push --force origin topic")), Always))
	f.pause(shell("git push --force origin main"))
	require.NoError(t, f.owner.Answer(ctx, f.pause(shell("kubectl -n test delete deployment web")), Always))
	f.pause(shell("kubectl -n prod delete deployment web"))
	require.NoError(t, f.owner.Answer(ctx, f.pause(shell("psql scratch -c 'drop table users'")), Always))
	f.pause(shell("psql shop -c 'drop table users'"))

	grants, err := f.Grants(ctx)
	require.NoError(t, err)
	require.Contains(t, grants[0].Covers, "/srv/report.txt")
	require.NoError(t, f.owner.Revoke(ctx, grants[0].ID))
	f.pause(shell("sh -c 'echo 1 > /srv/report.txt'"))
}

// waiter starts a call that waits in another process, and returns its approval and its final verdict.
func (f *fixture) waiter(ctx context.Context, c Call) (string, <-chan Verdict) {
	paused, ended := make(chan Verdict, 2), make(chan Verdict, 1)
	c.Waiting = Waiting{Wait: time.Minute, OnPause: func(v Verdict) { paused <- v }}
	g := f.open(Brief())
	go func() { v, _ := g.Guard(ctx, c); ended <- v }()
	return within(f.T, paused).ApprovalID, ended
}

func TestWaitingCallers(t *testing.T) {
	f := deploy(t, registry)
	id, ended := f.waiter(ctx, shell(reset))
	require.NoError(t, f.owner.Answer(ctx, id, Yes))
	f.is(within(t, ended), "ALLOW approved")

	giveUp, cancel := context.WithCancel(ctx)
	id, ended = f.waiter(giveUp, shell(reset))
	cancel()
	f.is(within(t, ended), "BLOCK withdrawn")
	require.ErrorIs(t, f.owner.Answer(ctx, id, Yes), ErrDeclined)

	_, ended = f.waiter(ctx, shell(reset))
	f.pass(16 * time.Minute)
	f.is(within(t, ended), "BLOCK approval-expired")

	short := shell(reset)
	short.Wait = 20 * time.Millisecond
	id = f.pause(short)
	require.NoError(t, f.owner.Answer(ctx, id, No), "a wait that runs out leaves the question open")

	_, ended = f.waiter(ctx, shell("npm publish"))
	require.NoError(t, f.Halt(ctx, ""))
	f.is(within(t, ended), "BLOCK halted")
	require.Equal(t, "withdrawn", f.records(entry.KindAnswer)[1].Outcome)
}

func TestAChangedToolDefinitionPauses(t *testing.T) {
	f := deploy(t, registry)
	c := tool(dev, "get_weather", nil)
	c.Args, c.Server, c.Definition = nil, "weather", []byte("one")
	f.is(f.call(c), "ALLOW")
	c.Definition = []byte("two")
	require.NoError(t, f.owner.Answer(ctx, f.pause(c), Yes))
	f.is(f.call(c), "ALLOW approved")
	f.is(f.call(c), "ALLOW")
	c.Definition = []byte("one")
	f.is(f.call(c), "PAUSE tool-changed")
}

func TestAlwaysOnADryRunGrantsNothingLive(t *testing.T) {
	f := deploy(t, registry)
	c := Command{Token: ownerToken, Agent: reader, Task: "frobnicate the widgets"}
	require.NoError(t, f.owner.Answer(ctx, f.send(c).ApprovalID, Always))
	f.is(f.send(c).Verdict, "ALLOW")
	c.Live = true
	f.is(f.send(c).Verdict, "PAUSE")
}
