package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/vion-runtime/vion/internal/screen"
	"github.com/vion-runtime/vion/notify"
	"github.com/vion-runtime/vion/orchestrator"
)

// setupTime is how long the set-up waits for the owner's message.
const setupTime = 10 * time.Minute

func (a *app) telegramCommand() *cobra.Command {
	return parent("telegram", "Set up alerts and answers on Telegram",
		&cobra.Command{
			Use: "setup", Short: "Find your chat and user ids, fix them, and send a test message", Args: takes(0, 0),
			RunE: a.asOwner(func(ctx context.Context, owner orchestrator.Owner, _ []string) error {
				return a.setUpTelegram(ctx, owner)
			}),
		},
		&cobra.Command{
			Use: "listen", Short: "Deliver alerts and answer your commands until interrupted", Args: takes(0, 0),
			RunE: func(cmd *cobra.Command, _ []string) error { return a.listen(cmd.Context()) },
		},
		&cobra.Command{
			Use: "deliver", Short: "Send what is undelivered, and end when nothing is left", Args: takes(0, 0),
			RunE: a.opened(func(ctx context.Context, gov *orchestrator.Governor, _ []string) error {
				ctx, stop := interruptible(ctx)
				defer stop()
				return gov.Deliver(ctx)
			}),
		})
}

func (a *app) listen(ctx context.Context) error {
	gov, err := a.openLong()
	if err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	a.err.Line("Listening. Ctrl-C ends it.")
	for told := ""; ctx.Err() == nil; {
		status, err := gov.Status(ctx)
		switch t := status.Telegram; {
		case err != nil && ctx.Err() == nil:
			return err
		case err == nil && !t.Enabled && !status.Halted:
			return errors.New("this deployment has no Telegram chat; set one up with: vion telegram setup")
		case t.Trouble != told && t.Trouble != "":
			a.err.Line("%v: Telegram: %v", screen.Word("warning"), t.Trouble)
		}
		told = status.Telegram.Trouble
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return nil
}

func (a *app) setUpTelegram(ctx context.Context, owner orchestrator.Owner) error {
	if err := owner.Authenticate(ctx); err != nil {
		return err
	}
	config, dir := a.gov.TelegramSetup()
	if config.Token == "" && a.attended() {
		a.err.Line("Make a bot for vion alone: send /newbot to @BotFather on Telegram.")
		config.Token, _ = a.askSecret("Bot token: ")
	}
	if config.Token == "" {
		return errors.New("set TELEGRAM_BOT_TOKEN to the token that @BotFather gave you")
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, setupTime)
	defer cancel()
	name, err := notify.New(config).Username(ctx)
	if err != nil {
		return err
	}
	// Anybody can write to a bot. Only the person at this terminal knows the code.
	code := rand.Text()[:8]
	a.err.Line("In the chat where you want alerts, send this:\n\n  %v\n", screen.Bold("/start@"+name+" "+code))
	chat, user, err := notify.Discover(ctx, dir, config, code)
	if err != nil {
		return err
	}
	config.ChatID, config.Owners = chat, []int64{user}
	if _, err := notify.New(config).Send(ctx, notify.Message{Title: "This is a test from vion", Footer: "Alerts and questions will come to this chat, and only your answers count."}); err != nil {
		return err
	}
	if err := owner.UseTelegram(ctx, config); err != nil {
		return err
	}
	return a.report(map[string]any{"chatId": chat, "userId": user}, func() {
		a.out.Line("Alerts go to chat %v, and user %v may answer. A test message was sent.", chat, user)
	})
}
