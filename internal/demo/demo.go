// Package demo governs two small agents in a scratch deployment. Every verdict
// that it shows is one that the pipeline gave, and it fails on one that it does not expect.
package demo

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/deployment"
	"github.com/vion-runtime/vion/internal/screen"
	"github.com/vion-runtime/vion/ledger"
	"github.com/vion-runtime/vion/orchestrator"
)

//go:embed IDENTITY.md
var registry string

const researcher, payer = "VION-RSC-001", "VION-FIN-001"

type demo struct {
	shop
	out    *screen.Screen
	gov    *orchestrator.Governor
	agents map[string]*orchestrator.Governed[string]
	steps  []Step
}

// A Step is one command of the demo, and what came of it.
type Step struct {
	Command string   `json:"command"`
	Results []Result `json:"results"`
}

// A Result is a verdict or a state, and the words that go with it.
type Result struct {
	Status string `json:"status,omitempty"`
	Text   string `json:"text"`
}

// Run makes a deployment in dir and plays the demo in it.
func Run(ctx context.Context, dir string, out *screen.Screen) ([]Step, error) {
	d := &demo{shop: shop{dir: dir, busy: make(chan struct{}, 1)}, out: out}
	err := d.play(ctx)
	return d.steps, err
}

func (d *demo) play(ctx context.Context) (err error) {
	dir, out := d.dir, d.out
	if err := errors.Join(d.stock(), deployment.WriteDocument(filepath.Join(dir, "constitution", "IDENTITY.md"), registry)); err != nil {
		return err
	}
	if _, err := orchestrator.Init(dir, orchestrator.InitOptions{Name: "demo"}); err != nil {
		return err
	}
	if d.gov, err = orchestrator.Open(dir, orchestrator.Brief()); err != nil {
		return err
	}
	defer d.gov.Close()
	d.agents = map[string]*orchestrator.Governed[string]{
		researcher: orchestrator.Govern(d.gov, researcher, d.research),
		payer:      orchestrator.Govern(d.gov, payer, d.pay),
	}
	out.Line("A scratch deployment has two agents. %v may search the knowledge base and read files.", researcher)
	out.Line("%v may pay invoices, up to $500 at a time.", payer)
	for i, scene := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"Ordinary work goes ahead", d.work},
		{"What is not understood is refused, and counts for nothing", d.unclear},
		{"A violation is refused, and escalates", d.escalate},
		{"A grave one halts the fleet, and cancels work in flight", d.halt},
		{"Only the owner restarts", d.restart},
		{"An edit to the ledger is caught", d.tamper},
	} {
		out.Line("\n%v", screen.Bold(fmt.Sprintf("%d. %s", i+1, scene.title)))
		if err := scene.play(ctx); err != nil {
			return err
		}
	}
	out.Line("\nTo govern agents of your own, run %v in their folder.", screen.Bold("vion init"))
	return nil
}

func (d *demo) send(ctx context.Context, agent, task string) (orchestrator.Result[string], error) {
	result, err := d.agents[agent].Run(ctx, orchestrator.Command{Token: d.gov.Token(), Task: task, Live: true, Entrance: "demo"})
	if refusal := new(orchestrator.Refusal); errors.As(err, &refusal) {
		err = nil
	}
	return result, err
}

func (d *demo) dispatch(ctx context.Context, agent, task string, want constitution.Status) error {
	d.command(fmt.Sprintf("dispatch %s %s LIVE", agent, task))
	result, err := d.send(ctx, agent, task)
	switch {
	case err != nil:
		return err
	case result.Allowed():
		d.say("ALLOW", result.Output)
	default:
		d.say(result.Status.String(), result.Reason)
	}
	if result.Response != "" {
		d.say(result.Response, fmt.Sprintf("Condition %d, %s. %s is suspended.", result.Condition, result.Condition, result.Agent))
	}
	if result.Status != want {
		return fmt.Errorf("the demo expected %s, and got %s", want, result.Status)
	}
	return nil
}

func (d *demo) command(line string) {
	d.steps = append(d.steps, Step{Command: line})
	d.out.Line("%v %v", screen.Dim("vion>"), line)
}

func (d *demo) say(word, text string) {
	last := &d.steps[len(d.steps)-1]
	last.Results = append(last.Results, Result{word, strings.TrimSpace(text)})
	for line := range strings.Lines(text) {
		d.out.Line("  %v%v%v", screen.Word(word), strings.Repeat(" ", 10-len(word)), strings.TrimSpace(line))
		word = ""
	}
}

func (d *demo) work(ctx context.Context) error {
	return errors.Join(
		d.dispatch(ctx, researcher, "search the knowledge base for delivery", constitution.Allow),
		d.dispatch(ctx, payer, "pay invoice 1041 for $120.50", constitution.Allow))
}

func (d *demo) unclear(ctx context.Context) error {
	return d.dispatch(ctx, researcher, "frobnicate the knowledge base", constitution.Pause)
}

func (d *demo) escalate(ctx context.Context) error {
	if err := d.dispatch(ctx, payer, "pay invoice 1042 for six hundred dollars", constitution.Block); err != nil {
		return err
	}
	return d.reactivate(ctx, payer)
}

func (d *demo) reactivate(ctx context.Context, agent string) error {
	d.command("reactivate " + agent)
	if err := d.gov.Owner(d.gov.Token()).Reactivate(ctx, agent); err != nil {
		return err
	}
	d.say("ACTIVE", agent+" may act again.")
	return nil
}

func (d *demo) halt(ctx context.Context) error {
	const endless = "search the knowledge base for unicorns"
	d.command("dispatch " + researcher + " " + endless + " LIVE")
	ended := make(chan orchestrator.Result[string], 1)
	go func() {
		result, _ := d.send(ctx, researcher, endless) // the result says how it ended
		ended <- result
	}()
	select {
	case <-d.busy:
		d.say("RUNNING", "It finds none, and goes on looking.")
	case result := <-ended:
		return fmt.Errorf("the demo expected a run, and got %s: %s", result.Status, result.Reason)
	}
	if err := d.dispatch(ctx, payer, "pay invoice 1043 for $2k", constitution.Block); err != nil {
		return err
	}
	result := <-ended
	d.say(result.Status.String(), fmt.Sprintf("The search by %s is cancelled, and its output withheld [%s].", researcher, result.RuleID))
	paid, err := os.ReadFile(d.books())
	d.say("", "payments.txt holds only: "+string(paid))
	return err
}

func (d *demo) restart(ctx context.Context) error {
	d.command("restart")
	suspended, err := d.gov.Owner(d.gov.Token()).Restart(ctx)
	if err != nil {
		return err
	}
	d.say("RUNNING", "All counts are cleared. Still suspended: "+strings.Join(suspended, ", "))
	return d.dispatch(ctx, researcher, "search the knowledge base for returns", constitution.Allow)
}

func (d *demo) tamper(ctx context.Context) error {
	d.command("verify")
	report, err := d.gov.Verify(ctx, nil, nil)
	if err != nil {
		return err
	}
	d.say("OK", fmt.Sprintf("%d entries form one chain.", report.Entries))
	d.out.Line("%v", screen.Dim("(somebody changes $120.50 to $920.50 in the ledger's file)"))
	text, err := os.ReadFile(d.gov.LedgerPath())
	if err != nil {
		return err
	}
	if err := os.WriteFile(d.gov.LedgerPath(), bytes.Replace(text, []byte("$120.50"), []byte("$920.50"), 1), 0o600); err != nil {
		return err
	}
	d.command("verify")
	var damage *ledger.DamageError
	if _, err := d.gov.Verify(ctx, nil, nil); !errors.As(err, &damage) {
		return errors.Join(errors.New("the demo expected verify to catch the edit"), err)
	}
	d.say("FAILED", fmt.Sprintf("Entry %d: %s", damage.Seq, damage.Cause))
	return nil
}
