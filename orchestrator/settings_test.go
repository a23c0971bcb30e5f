package orchestrator

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/notify"
)

func TestAnOpenGovernorFollowsEnv(t *testing.T) {
	f := deploy(t, registry)
	f.is(f.call(shell("ls")), "ALLOW")
	t.Setenv("DRY_RUN_DEFAULT", "FALSE")
	f.write(".env", f.read(".env")+"\nDRY_RUN_DEFAULT=TRUE\n")
	f.is(f.call(shell("ls")), "BLOCK dry-run")
	token, err := f.open(Brief()).Owner(ownerToken).RotateToken(ctx)
	require.NoError(t, err)
	require.Equal(t, token.Value, f.Token())
}

func TestABrokenEnvRefusesActionsAndSilencesNothing(t *testing.T) {
	f := deployWithBot(t)
	f.write(".env", f.read(".env")+"\nOTHER=\"unclosed\n")
	_, err := f.Guard(ctx, shell("ls"))
	require.ErrorContains(t, err, ".env:5:")
	require.Contains(t, strings.Join(f.now().Warnings, " "), ".env:5:")
	require.NoError(t, f.Halt(ctx, ""))
	require.NoError(t, f.open(Brief()).Deliver(ctx))
	f.bot.WaitMessage("HALT")
	_, err = f.Owner(f.Token()).Restart(ctx)
	require.NoError(t, err)
}

func TestTheTokenVariableHidesNothingElse(t *testing.T) {
	f := deploy(t, registry)
	t.Setenv("VION_AUTH_TOKEN", "reset --hard")
	f.pause(shell(reset))
	require.Equal(t, reset, entry.Verbatim(f.records(entry.KindDecision)[0].Action))
}

func TestConfigureChangesWhatItSays(t *testing.T) {
	f := deployWithBot(t, "TELEGRAM_USER_ID=1001,2002", "DRY_RUN_DEFAULT=TRUE")
	f.write(".env", "TELEGRAM_USER_ID=1001\n")
	changes, err := f.owner.Configure(ctx)
	require.NoError(t, err)
	require.Equal(t, []string{`TELEGRAM_USER_ID goes from "[1001 2002]" to "[1001]".`}, changes)

	f.write(".env", "DRY_RUN_DEFAULT=FALSE\n")
	require.NoError(t, f.owner.UseTelegram(ctx, notify.Config{APIURL: f.bot.URL, Token: f.bot.Token, ChatID: "-5", Owners: []int64{7, 8}}))
	require.True(t, f.now().DryRun)
	require.Equal(t, []int64{7, 8}, f.records(entry.KindSettings)[2].Changes.Settings.Telegram.Owners)
}

func TestInitHidesAnEnvThatCameWithSecrets(t *testing.T) {
	scratchEnv(t)
	f := &fixture{T: t, dir: t.TempDir()}
	f.write(".env", "VION_AUTH_TOKEN="+ownerToken+"$TAIL\n")
	_, err := Init(f.dir, InitOptions{})
	require.ErrorContains(t, err, "single quotes")

	f.write(".env", "LOG_PATH=logs/activity.log\nVION_AUTH_TOKEN='"+ownerToken+"$TAIL'\n")
	require.NoError(t, os.Chmod(f.path(".env"), 0o644))
	_, err = Init(f.dir, InitOptions{})
	require.NoError(t, err)
	require.Equal(t, ".env\nlogs/activity.log\n", f.read(".gitignore"))
	if info, err := os.Stat(f.path(".env")); runtime.GOOS != "windows" {
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm())
	}
	require.NoError(t, f.open(Brief()).Owner(ownerToken+"$TAIL").Authenticate(ctx))
}

func TestOfSeveralInitsAtOnceOneStands(t *testing.T) {
	scratchEnv(t)
	f := &fixture{T: t, dir: t.TempDir()}
	var made atomic.Int64
	var wg sync.WaitGroup
	for range 6 {
		wg.Go(func() {
			if _, err := Init(f.dir, InitOptions{}); err == nil {
				made.Add(1)
			}
		})
	}
	wg.Wait()
	require.EqualValues(t, 1, made.Load())
	g := f.open(Brief())
	require.NoError(t, g.Owner(g.Token()).Authenticate(ctx))
}
