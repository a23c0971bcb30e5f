package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vion-runtime/vion/internal/screen"
	"github.com/vion-runtime/vion/orchestrator"
)

func (a *app) tokenCommand() *cobra.Command {
	return parent("token", "Rotate the owner's token", &cobra.Command{
		Use: "rotate", Short: "Replace the owner's token with a new one", Args: takes(0, 0),
		RunE: a.asOwner(func(ctx context.Context, owner orchestrator.Owner, _ []string) error {
			token, err := owner.RotateToken(ctx)
			if err != nil {
				return err
			}
			a.token = token.Value
			return a.reportToken(map[string]any{"ok": true}, "The old token is retired.", token)
		}),
	})
}

func (a *app) reportToken(result map[string]any, summary string, token orchestrator.NewToken) error {
	if token.Value != "" && os.Getenv("VION_AUTH_TOKEN") != "" {
		a.err.Line("%v: VION_AUTH_TOKEN in your environment still holds the old token; unset or change it.", screen.Word("warning"))
	}
	return a.report(withToken(result, token), func() {
		a.out.Line("%v", summary)
		a.showToken(token)
	})
}

func (a *app) configureCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "configure",
		Short: "Adopt the settings in the environment and .env",
		Long: `Settings are fixed at init, and a later change to the environment or .env can only
tighten them. Configure is the owner's act that adopts such changes: the name, the
expiry times, DRY_RUN_DEFAULT, and the Telegram bot, chat, owners and server.`,
		Args: takes(0, 0),
		RunE: a.asOwner(func(ctx context.Context, owner orchestrator.Owner, _ []string) error {
			changes, err := owner.Configure(ctx)
			if err != nil {
				return err
			}
			return a.report(map[string]any{"ok": true, "changes": changes}, func() {
				a.out.Block("", cmp.Or(strings.Join(changes, "\n"), "The environment and .env hold nothing that is not in force already."))
			})
		}),
	}
}
