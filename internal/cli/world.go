package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/internal/replay"
	"github.com/vion-runtime/vion/internal/screen"
	"github.com/vion-runtime/vion/orchestrator"
)

func (a *app) worldCommand() *cobra.Command {
	return a.withDraftCommands(parent("world", "Review, ratify and undo amendments",
		&cobra.Command{Use: "status", Short: "Say which law is in force, and whether an amendment is pending", Args: takes(0, 0), RunE: a.opened(a.worldStatus)},
		a.worldDiffCommand(),
		a.worldApproveCommand(),
		&cobra.Command{Use: "reject", Short: "Discard the pending amendment", Args: takes(0, 0), RunE: a.asOwner(a.undo("The amendment is rejected.", orchestrator.Owner.Reject))},
		&cobra.Command{Use: "restore", Short: "Set the documents back to the ratified text", Args: takes(0, 0), RunE: a.asOwner(a.undo("The documents are as ratified.", orchestrator.Owner.Restore))},
		&cobra.Command{Use: "history", Short: "List every ratified version", Args: takes(0, 0), RunE: a.opened(a.worldHistory)},
		&cobra.Command{Use: "rollback N", Short: "Make version N the pending amendment", Args: takes(1, 1), RunE: a.asOwner(a.worldRollback)},
	))
}

func (a *app) worldStatus(ctx context.Context, gov *orchestrator.Governor, _ []string) error {
	status, err := gov.Status(ctx)
	if err != nil {
		return err
	}
	law, err := gov.Law(ctx)
	if err != nil {
		return err
	}
	notes, err := law.Review()
	if err != nil {
		return err
	}
	result := struct {
		State string `json:"state"`
		orchestrator.LawStatus
		Rules      int                 `json:"rules"`
		Agents     int                 `json:"agents"`
		Unenforced []constitution.Note `json:"unenforced"`
		Warnings   []string            `json:"warnings"`
	}{"ACTIVE", status.Law, len(law.Rules()), len(status.Agents), notes, status.Warnings}
	if status.Law.Proposed || len(status.Law.Edited) > 0 {
		result.State = "PENDING"
	}
	return a.report(result, func() {
		a.out.Line("%v  Version %v (%v) is in force: %v rules, %v agents, level %v.", screen.Word(result.State), result.Version, entry.ShortHash(result.Hash), result.Rules, result.Agents, law.Level())
		showNotes(a.out, notes)
		if status.Halted {
			a.out.Line("%v  %v", screen.Word("HALTED"), status.Cause.Reason)
		}
		for _, warning := range status.Warnings {
			a.out.Line("%v: %v", screen.Word("warning"), warning)
		}
	})
}

// An amendmentReport is a pending amendment as the commands print it.
type amendmentReport struct {
	Pending    bool                  `json:"pending"`
	Hash       string                `json:"hash,omitempty"`
	Severity   string                `json:"severity"`
	Changes    []constitution.Change `json:"changes"`
	Unenforced []constitution.Note   `json:"unenforced"`
	Replay     *replay.Comparison    `json:"replay,omitzero"`
	Displaces  []string              `json:"displaces,omitempty"`
}

func reportOf(amendment *orchestrator.Amendment) amendmentReport {
	if amendment == nil {
		return amendmentReport{Severity: "none"}
	}
	return amendmentReport{Pending: true, Hash: amendment.Law.Hash(), Severity: amendment.Severity().String(), Changes: amendment.Changes, Unenforced: amendment.Notes, Displaces: amendment.Displaces}
}

// showChanges lists the given notes in full, and counts the rest.
func showChanges(s *screen.Screen, r amendmentReport, notes []constitution.Note) {
	showNotes(s, notes)
	if rest := len(r.Unenforced) - len(notes); rest > 0 {
		s.Line("%v", screen.Dim(fmt.Sprintf("Sentences that stay unenforced: %d. To list them, run: vion world status", rest)))
	}
	if len(r.Unenforced) > 0 {
		s.Line("")
	}
	for _, path := range r.Displaces {
		s.Line("%v: %v was also edited in place. Approving sets that edit aside, and keeps a copy.", screen.Word("warning"), path)
	}
	for _, change := range r.Changes {
		s.Line("%v%v%v: %v", screen.Word(change.Severity.String()), strings.Repeat(" ", 10-len(change.Severity.String())), screen.Bold(change.What), change.Detail)
	}
	if len(r.Changes) == 0 {
		s.Line("The text differs, and nothing that is enforced does.")
	}
}

// approveHint gives the command that ratifies this very text and no later one.
func approveHint(r amendmentReport) string {
	hint := "vion world approve " + r.Hash[:8]
	if r.Severity == constitution.Critical.String() {
		hint += " --confirm"
	}
	return hint
}

func (a *app) showPending(amendment *orchestrator.Amendment) error {
	return a.showTried(context.Background(), amendment, replayWindow)
}

// showTried shows an amendment with what it would have made of the last recorded actions.
func (a *app) showTried(ctx context.Context, amendment *orchestrator.Amendment, last int) error {
	r := reportOf(amendment)
	var untried error
	r.Replay, untried = a.tryOnHistory(ctx, amendment, last)
	return cmp.Or(a.report(r, func() {
		if !r.Pending {
			a.out.Line("No amendment is pending.")
			return
		}
		showChanges(a.out, r, amendment.NewNotes)
		showComparison(a.out, r.Replay)
		a.out.Line("\n%v  To put it in force, run: %v", screen.Word("PENDING"), approveHint(r))
	}), untried)
}

func (a *app) worldApproveCommand() *cobra.Command {
	var confirm bool
	cmd := &cobra.Command{
		Use:   "approve [HASH]",
		Short: "Ratify the pending amendment, or the documents as you edited them",
		Long:  "With the start of the hash that diff shows, approve ratifies that text or nothing.",
		Args:  takes(0, 1),
		RunE: a.asOwner(func(ctx context.Context, owner orchestrator.Owner, args []string) error {
			amendment, err := a.gov.Pending(ctx)
			switch {
			case err != nil:
				return err
			case amendment == nil && len(args) == 0:
				if err := owner.Authenticate(ctx); err != nil {
					return err
				}
				return a.done("No amendment is pending: the documents are as ratified.")
			case amendment == nil || len(args) > 0 && !strings.HasPrefix(amendment.Law.Hash(), args[0]):
				return fmt.Errorf("%w: what is pending is not the text with that hash; look again with: vion world diff", orchestrator.ErrDeclined)
			}
			if !a.json {
				showChanges(a.out, reportOf(amendment), amendment.Notes)
			}
			return a.ratify(ctx, owner, amendment, confirm)
		}),
	}
	cmd.Flags().BoolVar(&confirm, "confirm", false, "accept critical changes, which may allow what is stopped now")
	return cmd
}

func (a *app) ratify(ctx context.Context, owner orchestrator.Owner, amendment *orchestrator.Amendment, confirm bool) error {
	r := reportOf(amendment)
	version, kept, err := owner.Ratify(ctx, amendment, confirm)
	if errors.Is(err, orchestrator.ErrCritical) {
		return errors.Join(a.report(r, func() {}), fmt.Errorf("%w; to accept that, run: %s", err, approveHint(r)))
	}
	if err != nil {
		return err
	}
	r.Pending = false
	return a.report(struct {
		Version int `json:"version"`
		amendmentReport
		Kept []string `json:"kept"`
	}{version, r, kept}, func() {
		a.out.Line("%v  Version %v is approved and in force.", screen.Word("ACTIVE"), version)
		a.showAftermath(ctx, kept)
	})
}

func (a *app) undo(outcome string, act func(orchestrator.Owner, context.Context) ([]string, error)) func(context.Context, orchestrator.Owner, []string) error {
	return func(ctx context.Context, owner orchestrator.Owner, _ []string) error {
		kept, err := act(owner, ctx)
		if err != nil {
			return err
		}
		return a.report(map[string]any{"ok": true, "kept": kept}, func() {
			a.out.Line("%v", outcome)
			a.showAftermath(ctx, kept)
		})
	}
}

func (a *app) showAftermath(ctx context.Context, kept []string) {
	for _, path := range kept {
		a.out.Line("The text that was replaced is kept in %v.", path)
	}
	if status, err := a.gov.Status(ctx); err == nil && status.Halted {
		a.out.Line("The fleet stays HALTED until: vion restart")
	}
}

func (a *app) worldHistory(ctx context.Context, gov *orchestrator.Governor, _ []string) error {
	versions, err := gov.History(ctx)
	if err != nil {
		return err
	}
	return a.report(versions, func() {
		rows := [][]any{{screen.Dim("VERSION"), screen.Dim("RATIFIED"), screen.Dim("HASH"), screen.Dim("CHANGES")}}
		for _, v := range versions {
			_, changes, _ := strings.Cut(v.Summary, "force.")
			rows = append(rows, []any{v.Number, v.Time.Local().Format(time.DateTime), v.Hash[:8], strings.TrimSpace(changes)})
		}
		a.out.Table(rows)
	})
}

func (a *app) worldRollback(ctx context.Context, owner orchestrator.Owner, args []string) error {
	number, err := strconv.Atoi(strings.TrimPrefix(args[0], "v"))
	if err != nil {
		return errors.New("a version is a number; to list them, run: vion world history")
	}
	amendment, err := owner.Rollback(ctx, number)
	if err != nil {
		return err
	}
	if amendment.Replaced {
		a.err.Line("%v: this takes the place of the amendment that was pending, whose text stays in the ledger.", screen.Word("warning"))
	}
	return a.showPending(amendment)
}
