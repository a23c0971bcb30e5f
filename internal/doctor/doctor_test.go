package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/internal/telegramtest"
	"github.com/vion-runtime/vion/orchestrator"
)

func TestTelegram(t *testing.T) {
	bot, dir := telegramtest.New(t), t.TempDir()
	for name, value := range map[string]string{
		"HOME": t.TempDir(), "AppData": t.TempDir(), "XDG_CONFIG_HOME": t.TempDir(),
		"TELEGRAM_API_URL": bot.URL, "TELEGRAM_BOT_TOKEN": bot.Token, "TELEGRAM_CHAT_ID": "7",
	} {
		t.Setenv(name, value)
	}
	_, err := orchestrator.Init(dir, orchestrator.InitOptions{Preset: "coding"})
	require.NoError(t, err)
	noCourier := orchestrator.Courier(filepath.Join(dir, "none"))
	gov, err := orchestrator.Open(dir, orchestrator.Brief(), noCourier)
	require.NoError(t, err)
	defer gov.Close()
	check := func() Check {
		r := Examine(t.Context(), dir, func() (*orchestrator.Governor, error) { return gov, nil })
		assert.NotContains(t, fmt.Sprint(r), bot.Token)
		return r.Checks[slices.IndexFunc(r.Checks, func(c Check) bool { return c.Name == "telegram" })]
	}

	other := telegramtest.New(t)
	t.Setenv("TELEGRAM_API_URL", other.URL)
	assert.Equal(t, OK, check().Status)
	assert.Empty(t, other.Calls(), "the environment cannot send the bot's token elsewhere")

	require.NoError(t, gov.Halt(t.Context(), ""))
	assert.Contains(t, check().Fix, "vion telegram deliver")
	bot.SetOutage(true)
	assert.Equal(t, Failed, check().Status)
	bot.SetOutage(false)

	bot.SetWebhook(true)
	listener, err := orchestrator.Open(dir, noCourier)
	require.NoError(t, err)
	defer listener.Close()
	require.Eventually(t, func() bool { return check().Status == Failed }, 10*time.Second, 50*time.Millisecond)
	assert.Contains(t, check().Detail, "webhook")
}
