package orchestrator

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/identity"
	"github.com/vion-runtime/vion/internal/telegramtest"
	"github.com/vion-runtime/vion/ledger"
)

func (f *fixture) eventually(holds func(Status) bool) {
	f.Helper()
	require.Eventually(f, func() bool { s, err := f.Status(ctx); return err == nil && holds(s) }, 20*time.Second, 10*time.Millisecond)
}

func delivered(s Status) bool { return s.Telegram.Undelivered == 0 }

func TestAnAlertIsAWitness(t *testing.T) {
	f := deployWithBot(t)
	early := f.read(ledgerFile)
	f.send(live(reader, "delete the <b>report</b> & *notes* "+fakeSecret))
	require.NoError(t, f.open(Brief()).Deliver(ctx))
	m := f.bot.WaitMessage("test shop", "ESCALATE", "condition 2", reader, "delete the <b>report</b> & *notes*")
	require.NotContains(t, m.Text, fakeSecret)
	require.Len(t, f.bot.Messages(), 1)

	_, err := f.Verify(ctx, [][]byte{[]byte(m.Text)}, nil)
	require.NoError(t, err)
	f.write("old.jsonl", early)
	_, err = ledger.Verify(ctx, ledger.VerifyOptions{Path: f.path("old.jsonl"), Checkpoints: [][]byte{[]byte(m.Text)}})
	require.ErrorAs(t, err, new(*ledger.DamageError))
}

func TestAlertsOutliveAnOutageAndHonourRetryAfter(t *testing.T) {
	f := deployWithBot(t)
	f.bot.SetOutage(true)
	sender := f.open()
	f.send(live(reader, "delete the report"))
	f.eventually(func(s Status) bool { return s.Telegram.Undelivered == 1 && f.courierState().read().Failures > 0 })
	f.is(f.send(live(payer, "pay invoice 1 for $5")).Verdict, "ALLOW")
	require.NotContains(t, f.now().Telegram.Trouble, f.bot.Token)
	require.NoError(t, sender.Close())

	f.bot.SetOutage(false)
	f.bot.RateLimit("sendMessage", 1, 2)
	f.open()
	f.open()
	f.eventually(func(Status) bool {
		return time.Until(f.courierState().read().NotBefore) > time.Second && f.courierState().read().Failures > 1
	})
	notBefore := f.courierState().read().NotBefore
	f.bot.WaitMessage("ESCALATE")
	require.False(t, time.Now().Before(notBefore))
	f.eventually(delivered)
	require.Len(t, f.bot.Messages(), 1)
}

func TestEditingEnvNeitherRedirectsNorSilencesAlerts(t *testing.T) {
	f := deployWithBot(t)
	elsewhere := telegramtest.New(t)
	f.write(".env", "TELEGRAM_CHAT_ID=2002\nTELEGRAM_API_URL="+elsewhere.URL)
	require.NoError(t, f.open(Brief()).Halt(ctx, ""))
	require.NoError(t, f.open(Brief()).Deliver(ctx))
	require.Equal(t, telegramtest.Owner, f.bot.WaitMessage("HALT").Chat)
	require.Empty(t, elsewhere.Calls())
}

func TestTwoWaitersEachGetTheirOwnAnswer(t *testing.T) {
	f := deployWithBot(t)
	_, first := f.waiter(ctx, shell(reset+" # <i>_one_</i>"))
	_, second := f.waiter(ctx, shell("npm publish"))
	one, two := f.bot.WaitMessage(reset+" # <i>_one_</i>"), f.bot.WaitMessage("npm publish")

	f.bot.WaitToast(f.bot.Press(telegramtest.Stranger, one, "Yes"))
	require.Equal(t, 2, f.now().Approvals)
	f.bot.WaitToast(f.bot.Press(telegramtest.Owner, two, "No"))
	f.is(within(t, second), "BLOCK owner-denied")
	require.Contains(t, f.bot.WaitToast(f.bot.Press(telegramtest.Owner, two, "Yes")), "Nothing was done")
	f.is(f.call(shell("npm publish")), "BLOCK owner-denied")
	f.bot.WaitToast(f.bot.Press(telegramtest.Owner, one, "Yes"))
	f.is(within(t, first), "ALLOW approved")
	require.Contains(t, f.bot.WaitToast(f.bot.Press(telegramtest.Owner, one, "Always")), "Nothing was done")

	f.pause(shell("git stash clear"))
	late := f.bot.WaitMessage("git stash clear")
	f.pass(16 * time.Minute)
	require.Contains(t, f.bot.WaitToast(f.bot.Press(telegramtest.Owner, late, "Yes")), "Nothing was done")
}

func TestTheCourierTakesAnAnswerAndEnds(t *testing.T) {
	f := deployWithBot(t)
	long := reset + " # " + strings.Repeat("long ", 20_000)
	f.pause(shell(long))
	ended := make(chan error)
	go func() { ended <- f.open(Brief()).Deliver(ctx) }()
	f.bot.Press(telegramtest.Owner, f.bot.WaitMessage("PAUSE"), "Yes")
	require.NoError(t, within(t, ended))
	require.Equal(t, long, f.bot.Documents()[0].Content)
	f.is(f.call(shell(long)), "ALLOW approved")
}

func TestRecoveryFromThePhone(t *testing.T) {
	f := deployWithBot(t)
	require.False(t, f.now().Telegram.Listening)
	f.open()
	f.eventually(func(s Status) bool { return s.Telegram.Listening })
	f.send(live(reader, "delete the report"))
	f.bot.Say(telegramtest.Stranger, "/halt")
	f.bot.SayIn(telegramtest.Owner, telegramtest.Owner, "/reactivate "+reader, map[string]any{"date": time.Now().Add(-time.Hour).Unix()})
	f.bot.Say(telegramtest.Owner, "/status")
	f.bot.WaitMessage("Running", "Suspended", reader)

	f.bot.Say(telegramtest.Owner, "/halt")
	f.eventually(func(s Status) bool { return s.Halted })
	f.bot.Say(telegramtest.Owner, "/restart")
	offer := f.bot.WaitMessage("Restart the fleet?")
	require.True(t, f.now().Halted)
	require.Equal(t, "Restarted.", f.bot.WaitToast(f.bot.Press(telegramtest.Owner, offer, "Restart")))
	f.bot.Say(telegramtest.Owner, "/reactivate "+reader)
	f.eventually(func(s Status) bool { return !s.Halted && s.of(reader) == identity.Active })

	require.NoError(t, f.Halt(ctx, "again"))
	require.Contains(t, f.bot.WaitToast(f.bot.Press(telegramtest.Owner, offer, "Restart")), "out of date")
	require.True(t, f.now().Halted)
}

func TestABotThatSomethingElsePollsIsReported(t *testing.T) {
	f := deployWithBot(t)
	f.bot.SetWebhook(true)
	f.open()
	f.eventually(func(s Status) bool { return strings.Contains(s.Telegram.Trouble, "409") })
}

func TestRecoverNeedsTheOwnersPress(t *testing.T) {
	f := deployWithBot(t)
	f.write(".env", "")
	for i, label := range []string{"Refuse", "Allow"} {
		r, err := Diagnose(ctx, f.dir, func() string { return "" }, Brief())
		require.NoError(t, err)
		r.g.isCourier = true
		ended := make(chan error)
		go func() { _, err := r.Run(ctx); ended <- err }()
		var asked []telegramtest.Message
		f.bot.Wait("the question", func() bool {
			asked = slices.DeleteFunc(f.bot.Messages(), func(m telegramtest.Message) bool { return !strings.Contains(m.Text, "Allow it?") })
			return len(asked) > i
		})
		f.bot.Press(telegramtest.Stranger, asked[i], "Allow")
		f.bot.Press(telegramtest.Owner, asked[i], label)
		require.Equal(t, label == "Allow", within(t, ended) == nil)
		require.Equal(t, label == "Allow", f.now().Halted)
		require.NoError(t, r.Close())
	}
}
