package cli

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/deployment"
	"github.com/vion-runtime/vion/internal/draft"
	"github.com/vion-runtime/vion/internal/pipeline"
	"github.com/vion-runtime/vion/internal/screen"
	"github.com/vion-runtime/vion/orchestrator"
)

const manyArguments = 1 << 16

func (a *app) withDraftCommands(world *cobra.Command) *cobra.Command {
	world.AddCommand(
		&cobra.Command{
			Use: "bootstrap [FOLDER|FILE]...", Short: "Compile an agent's own Markdown into a pending module", Args: takes(0, manyArguments), RunE: a.drafting(a.worldBootstrap),
			Long: `Bootstrap takes the binding sentences of AGENTS.md, SOUL.md and the other Markdown at the top of a
folder, by default the deployment's, into a module that can only restrict. READMEs, changelogs
and MEMORY.md are read only where they are named. Running it again replaces the module.`,
		},
		&cobra.Command{
			Use: "bind AGENT ROLE...", Short: "Give an agent these roles in place of its own, as a pending amendment", Args: takes(2, manyArguments),
			Long: "An id that is not registered gets a block in IDENTITY.md, and the grants of its roles.", ValidArgsFunction: a.completeAgent, RunE: a.drafting(a.worldBind),
		},
		&cobra.Command{
			Use: "unbind AGENT [ROLE]...", Short: "Take roles from an agent, as a pending amendment", Args: takes(1, manyArguments),
			ValidArgsFunction: a.completeAgent, RunE: a.drafting(a.worldUnbind),
		},
		&cobra.Command{Use: "bindings", Short: "List each agent's roles, in force and pending", Args: takes(0, 0), RunE: a.opened(a.worldBindings)},
		&cobra.Command{Use: "snapshot [FOLDER]", Short: "Copy the ratified texts and a signed checkpoint to a dated folder", Args: takes(0, 1), RunE: a.opened(a.worldSnapshot)},
	)
	return world
}

// A drafter builds on the pending amendment where there is one, edits in place included, and else on the law in force.
type drafter struct {
	owner orchestrator.Owner
	base  *constitution.Law
}

func (a *app) drafting(run func(ctx context.Context, d drafter, args []string) error) func(*cobra.Command, []string) error {
	return a.asOwner(func(ctx context.Context, owner orchestrator.Owner, args []string) error {
		if err := owner.Authenticate(ctx); err != nil {
			return err
		}
		law, pending, err := bothLaws(ctx, a.gov)
		if err != nil {
			return err
		}
		if pending != nil {
			law = pending
		}
		return run(ctx, drafter{owner, law}, args)
	})
}

// bothLaws gives the law in force, and the pending one or nil.
func bothLaws(ctx context.Context, gov *orchestrator.Governor) (law, pending *constitution.Law, err error) {
	if law, err = gov.Law(ctx); err != nil {
		return nil, nil, err
	}
	amendment, err := gov.Pending(ctx)
	if amendment != nil {
		pending = amendment.Law
	}
	return law, pending, err
}

func (d drafter) files() map[string]string {
	files := map[string]string{}
	for _, file := range deployment.Files(d.base.Documents()) {
		files[file.Path] = file.Text
	}
	return files
}

func (d drafter) propose(ctx context.Context, change orchestrator.Draft) (*orchestrator.Amendment, error) {
	files := d.files()
	maps.Copy(files, change.Files)
	change.Files = files
	return d.owner.Propose(ctx, change)
}

func (a *app) worldBind(ctx context.Context, d drafter, args []string) error {
	text, err := draft.Bind(d.base, args[0], args[1:])
	if err != nil {
		return err
	}
	if registry := d.base.Registry(); registry.Lookup(args[0]) == nil {
		a.err.Line("%v is not registered, so the amendment registers it.%v", args[0], prefixed(" If that is a slip, reject it: there is ", registry.Nearest(args[0])))
	}
	return a.proposeBinding(ctx, d, text, fmt.Sprintf("%s was bound to %s.", args[0], strings.Join(args[1:], ", ")))
}

func (a *app) worldUnbind(ctx context.Context, d drafter, args []string) error {
	agent := d.base.Registry().Lookup(args[0])
	if agent == nil {
		return fmt.Errorf("%s", pipeline.NoSuchAgent(d.base, args[0]))
	}
	text, err := draft.Unbind(d.base, agent, args[1:])
	if err != nil {
		return err
	}
	return a.proposeBinding(ctx, d, text, agent.ID+" was unbound.")
}

func (a *app) proposeBinding(ctx context.Context, d drafter, text, reason string) error {
	registry := d.base.Documents().Identity
	if text == registry.Text {
		return a.done("Nothing was changed: the agent has those roles.")
	}
	amendment, err := d.propose(ctx, orchestrator.Draft{Files: map[string]string{registry.Path: text}, Reason: reason})
	if err != nil {
		return err
	}
	return a.offer(ctx, d.owner, amendment)
}

type binding struct {
	Agent string   `json:"agentId"`
	Roles []string `json:"roles"`
}

func bindingsOf(law *constitution.Law) (list []binding) {
	for _, agent := range law.Registry().Agents() {
		list = append(list, binding{agent.ID, draft.Roles(agent)})
	}
	return list
}

func (a *app) worldBindings(ctx context.Context, gov *orchestrator.Governor, _ []string) error {
	law, pending, err := bothLaws(ctx, gov)
	if law == nil {
		return err
	} else if err != nil {
		a.err.Line("%v: the pending amendment cannot be read: %v", screen.Word("warning"), err)
	}
	result := struct {
		Roles    []string  `json:"roles"`
		Bindings []binding `json:"bindings"`
		// Pending holds those that the pending amendment changes.
		Pending []binding `json:"pending"`
	}{Roles: law.Roles(), Bindings: bindingsOf(law)}
	if pending != nil {
		result.Pending = slices.DeleteFunc(bindingsOf(pending), func(b binding) bool {
			was := law.Registry().Lookup(b.Agent)
			return was != nil && slices.EqualFunc(draft.Roles(was), b.Roles, strings.EqualFold)
		})
		for _, b := range result.Bindings {
			if len(b.Roles) > 0 && pending.Registry().Lookup(b.Agent) == nil {
				result.Pending = append(result.Pending, binding{Agent: b.Agent})
			}
		}
	}
	return a.report(result, func() {
		rows := [][]any{{screen.Dim("AGENT"), screen.Dim("STATE"), screen.Dim("ROLES")}}
		for i, b := range slices.Concat(result.Bindings, result.Pending) {
			state, roles := "ACTIVE", strings.Join(b.Roles, ", ")
			if i >= len(result.Bindings) {
				state = "PENDING"
			}
			if roles == "" {
				roles = "(none)"
			}
			rows = append(rows, []any{b.Agent, screen.Word(state), roles})
		}
		a.out.Table(rows)
	})
}

func (a *app) worldBootstrap(ctx context.Context, d drafter, args []string) error {
	home, err := deployment.New(a.gov.Dir())
	if err != nil {
		return err
	}
	names := slices.Clone(args)
	if len(names) == 0 {
		names = []string{a.gov.Dir()}
	}
	for i := range names {
		if names[i], err = filepath.Abs(names[i]); err != nil {
			return err
		}
	}
	b, err := draft.Compile(home, d.base.Documents(), names)
	if err != nil {
		return err
	}
	if len(b.Read) > 0 {
		a.err.Line("Read %v.", strings.Join(b.Read, ", "))
	}
	if len(b.Skipped) > 0 {
		a.err.Line("Left out %v: name a file to have it read.", strings.Join(b.Skipped, ", "))
	}
	status, err := a.gov.Status(ctx)
	if err != nil {
		return err
	}
	switch before, again := d.files()[b.Module]; {
	case b.Empty && !again:
		return fmt.Errorf("%w: no file here has a sentence that reads as a rule; write one in AGENTS.md, or name the agent's folder", orchestrator.ErrDeclined)
	case before == b.Files[b.Module] && len(status.Law.Drifted) == 0 && !status.Law.Proposed:
		return a.done("Nothing was changed: the law holds what these files say.")
	}
	amendment, err := d.propose(ctx, orchestrator.Draft{Files: b.Files, Sources: b.Watched, Reason: "A bootstrap from " + strings.Join(b.Read, ", ") + "."})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(amendment.Law.Documents().Modules, func(s constitution.Source) bool { return s.Path == b.Module }) {
		return fmt.Errorf("%s ends inside a code block or a comment, which hides the import; close it with: vion amend", d.base.Documents().Constitution.Path)
	}
	return a.offer(ctx, d.owner, amendment)
}

func (a *app) worldSnapshot(ctx context.Context, gov *orchestrator.Governor, args []string) error {
	law, err := gov.Law(ctx)
	if err != nil {
		return err
	}
	checkpoint, err := gov.Checkpoint(ctx) // taken after the law, so that it covers its ratification
	if err != nil {
		return err
	}
	parent := filepath.Join(gov.Dir(), deployment.Folder, "snapshots")
	if len(args) > 0 {
		parent = args[0]
	}
	dir, files, err := draft.Snapshot(parent, law.Documents(), checkpoint, time.Now())
	if err != nil {
		return err
	}
	return a.report(map[string]any{"folder": dir, "hash": law.Hash(), "files": files}, func() {
		a.out.Line("The ratified law and a signed checkpoint are in %v.", dir)
		a.out.Line("Keep a copy where no agent can reach it. To check the ledger against it, run: vion verify --checkpoint %v", filepath.Join(dir, "checkpoint"))
	})
}
