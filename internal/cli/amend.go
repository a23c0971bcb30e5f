package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/shell"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/deployment"
	"github.com/vion-runtime/vion/internal/screen"
	"github.com/vion-runtime/vion/orchestrator"
)

func (a *app) amendCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "amend [law|identity|MODULE]",
		Short: "Edit a draft of the law in $EDITOR, without tripping condition 6",
		Long: `Amend opens a copy of VION.md, IDENTITY.md or an imported module in $VISUAL or $EDITOR.
A draft that compiles becomes the pending amendment; the files change only when it is
approved. A draft that does not compile is kept, and the next amend goes on from it.`,
		Args:      takes(0, 1),
		ValidArgs: []string{"law", "identity"},
		RunE: a.asOwner(func(ctx context.Context, owner orchestrator.Owner, args []string) error {
			if err := owner.Authenticate(ctx); err != nil {
				return err
			}
			docs, err := a.gov.Drafting(ctx)
			if err != nil {
				return err
			}
			file, err := pickDocument(docs, strings.Join(args, ""))
			if err != nil {
				return err
			}
			return a.amend(ctx, owner, file)
		}),
	}
}

func pickDocument(docs constitution.Documents, name string) (constitution.Source, error) {
	switch strings.ToLower(name) {
	case "", "law", "vion", "constitution":
		return docs.Constitution, nil
	case "identity", "agents":
		return docs.Identity, nil
	}
	var names []string
	for _, file := range deployment.Files(docs) {
		if file.Path == filepath.ToSlash(filepath.Clean(name)) || strings.EqualFold(path.Base(file.Path), name) {
			return file, nil
		}
		names = append(names, file.Path)
	}
	return constitution.Source{}, fmt.Errorf("the law has no such document; it has %s", strings.Join(names, ", "))
}

func (a *app) amend(ctx context.Context, owner orchestrator.Owner, file constitution.Source) error {
	// The folder is named after the text, so an unfinished draft is taken up again only while it is based on that text.
	base := sha256.Sum256([]byte(file.Path + "\n" + file.Text))
	dir := filepath.Join(a.gov.Dir(), deployment.Folder, "drafts", hex.EncodeToString(base[:6]))
	draft := filepath.Join(dir, path.Base(file.Path))
	if _, err := os.Stat(draft); err == nil {
		a.err.Line("Going on from your unfinished draft, %v.", draft)
	} else if err := deployment.WriteDocument(draft, file.Text); err != nil {
		return err
	}
	for {
		text, err := a.edit(draft)
		if err != nil {
			return fmt.Errorf("%w; the draft is kept in %s", err, draft)
		}
		if text == file.Text {
			return errors.Join(os.RemoveAll(dir), a.done("Nothing was changed."))
		}
		amendment, err := owner.Propose(ctx, orchestrator.Draft{Files: map[string]string{file.Path: text}, Reason: file.Path + " was amended."})
		if err == nil {
			return errors.Join(os.RemoveAll(dir), a.offer(ctx, owner, amendment))
		}
		if !a.attended() {
			return fmt.Errorf("%w\nThe draft is kept in %s", err, draft)
		}
		a.err.Block("", err.Error())
		if answer, err := a.ask("Edit it again? [Y/n] "); err != nil || strings.HasPrefix(strings.ToLower(answer), "n") {
			a.err.Line("The draft is kept in %v.", draft)
			return exitRefused
		}
	}
}

// offer shows a new amendment and, at a terminal, offers to ratify it at once.
func (a *app) offer(ctx context.Context, owner orchestrator.Owner, amendment *orchestrator.Amendment) error {
	if err := a.showPending(amendment); err != nil || !a.attended() || a.json {
		return err
	}
	question := "Approve it now?"
	if amendment.Severity() == constitution.Critical {
		question = "It may allow what is stopped now. Confirm and approve it?"
	}
	if !a.confirm(question) {
		return nil
	}
	return a.ratify(ctx, owner, amendment, true)
}

func (a *app) edit(draft string) (string, error) {
	fallback := "vi"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	editor, err := shell.Fields(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), fallback), nil)
	if err != nil || len(editor) == 0 {
		return "", errors.New("$VISUAL or $EDITOR is not a command")
	}
	cmd := exec.Command(editor[0], append(editor[1:], draft)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = deployment.ChildEnv(a.token), a.out.Writer, a.err.Writer
	if screen.IsTerminal(a.stdin) {
		cmd.Stdin = a.stdin
	}
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("the editor failed: %w", err)
	}
	text, err := os.ReadFile(draft)
	return string(text), err
}
