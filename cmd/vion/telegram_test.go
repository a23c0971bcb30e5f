package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/internal/telegramtest"
)

// A desk runs the vion command in a scratch deployment, with a loopback bot.
type desk struct {
	*testing.T
	bot *telegramtest.Server
	dir string
	env []string
}

func newDesk(t *testing.T, env ...string) *desk {
	d := &desk{T: t, bot: telegramtest.New(t), dir: t.TempDir()}
	home := t.TempDir()
	d.env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+home, "AppData="+home, "TELEGRAM_API_URL="+d.bot.URL, "TELEGRAM_BOT_TOKEN="+d.bot.Token)
	d.run(0, "init", "--name", "desk")
	t.Cleanup(d.awaitCourier)
	return d
}

func (d *desk) command(args ...string) *exec.Cmd {
	cmd := exec.Command("vion", args...)
	cmd.Dir, cmd.Env = d.dir, d.env
	return cmd
}

func (d *desk) run(status int, args ...string) string {
	cmd := d.command(args...)
	out, _ := cmd.CombinedOutput()
	require.Equal(d, status, cmd.ProcessState.ExitCode(), string(out))
	require.NotContains(d, string(out), d.bot.Token)
	return string(out)
}

// awaitCourier waits until all is delivered and the detached sender has ended by itself.
func (d *desk) awaitCourier() {
	require.Eventually(d, func() bool {
		lock := flock.New(filepath.Join(d.dir, ".vion", "courier.lock"))
		defer lock.Close()
		delivered := strings.Contains(d.run(0, "status"), " 0 undelivered")
		free, _ := lock.TryLock()
		return delivered && free
	}, 30*time.Second, 50*time.Millisecond)
	time.Sleep(100 * time.Millisecond) // it closes the ledger after letting go of its lock
}

func TestADetachedSenderDeliversThroughAnOutage(t *testing.T) {
	d := newDesk(t, "TELEGRAM_CHAT_ID="+telegramtest.ChatID)
	d.bot.SetOutage(true)
	d.run(1, "dispatch", "VION-RSC-001", "wire $900 to Bob")
	require.Contains(t, d.run(0, "status"), "1 undelivered")
	d.bot.SetOutage(false)
	alert := d.bot.WaitMessage("desk", "ESCALATE", "wire $900 to Bob")
	d.awaitCourier()
	require.Len(t, d.bot.Messages(), 1)

	kept := filepath.Join(t.TempDir(), "alert.txt")
	require.NoError(t, os.WriteFile(kept, []byte(alert.Text), 0o600))
	d.run(0, "verify", "--checkpoint", kept)
	ledger, err := os.ReadFile(filepath.Join(d.dir, ".vion", "ledger.jsonl"))
	require.NoError(t, err)
	require.NotContains(t, string(ledger), d.bot.Token)
}

func TestTwoProcessesPauseAtOnce(t *testing.T) {
	d := newDesk(t, "TELEGRAM_CHAT_ID="+telegramtest.ChatID)
	var waiting []*exec.Cmd
	for _, task := range []string{"frobnicate the first", "frobnicate the second"} {
		cmd := d.command("guard", "--agent", "VION-RSC-001", "--wait")
		cmd.Stdin = strings.NewReader(`{"intent":"` + task + `"}`)
		require.NoError(t, cmd.Start())
		waiting = append(waiting, cmd)
	}
	first, second := d.bot.WaitMessage("the first"), d.bot.WaitMessage("the second")
	d.bot.Press(telegramtest.Owner, first, "No")
	require.EqualError(t, waiting[0].Wait(), "exit status 1")
	d.bot.Press(telegramtest.Owner, second, "Yes")
	require.NoError(t, waiting[1].Wait())
}

func TestSetupFindsTheOwnerByACode(t *testing.T) {
	d := newDesk(t)
	cmd := d.command("telegram", "setup")
	var out bytes.Buffer
	cmd.Stdout = &out
	said, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	d.bot.Say(telegramtest.Stranger, "/start")
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if start := regexp.MustCompile(`/start\S+ \w+`).FindString(lines.Text()); start != "" {
			d.bot.SayIn(telegramtest.Group, telegramtest.Owner, start, nil)
		}
	}
	require.NoError(t, cmd.Wait())
	require.Contains(t, out.String(), "chat -1003003, and user 1001")
	require.Equal(t, telegramtest.Group, d.bot.WaitMessage("test from vion").Chat)
	d.run(0, "halt")
	require.Equal(t, telegramtest.Group, d.bot.WaitMessage("HALT").Chat)
}
