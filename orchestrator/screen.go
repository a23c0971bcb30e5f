package orchestrator

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/internal/pipeline"
	"github.com/vion-runtime/vion/internal/secrets"
)

// A Return is what a tool gave back for a call.
type Return struct {
	Agent, Session, ID, Entrance string
	// Of is the Seq of the call's verdict, where the caller knows it.
	Of uint64
	// Texts are the strings of the result.
	Texts []string
}

// Screen checks what a tool returned before the agent sees it, and records that
// it did. What a tool returns is not the agent's doing, so nothing is counted.
//
// An ALLOW passes the result as it is. A BLOCK comes with the texts as they may
// be shown, secrets taken out, or with none where all is withheld, as in a HALT.
func (g *Governor) Screen(ctx context.Context, r Return) (Verdict, []string, error) {
	known := g.knownSecrets()
	f := constitution.Finding{Status: constitution.Allow}
	var clean, kinds []string
	size := 0
	for i, text := range r.Texts {
		size += len(text)
		spans := secrets.Find(text, known...)
		if len(spans) == 0 {
			continue
		}
		if clean == nil {
			clean = slices.Clone(r.Texts)
		}
		clean[i] = secrets.Redact(text, known...)
		for _, span := range spans {
			kinds = append(kinds, span.Kind)
		}
	}
	if slices.Sort(kinds); clean != nil {
		f = constitution.Finding{Status: constitution.Block, RuleID: "result-secret",
			Reason: "The result held a secret (" + strings.Join(slices.Compact(kinds), ", ") + "), which is withheld. Carry on without it."}
	}
	name := func(s string) string { return entry.Clip(secrets.Redact(s, known...), maxName) }
	evidence, _ := (&entry.Evidence{Digest: g.digester.sum(r.Texts...)}).Append(nil) // it holds no caller's JSON
	var v Verdict
	var shown []string
	err := g.commit(ctx, func(b *batch) (err error) {
		record := entry.Record{Agent: name(r.Agent), Of: r.Of, Outcome: "returned", Size: size}
		record.Entrance, record.Session, record.CallID = cmp.Or(name(r.Entrance), "go"), name(r.Session), name(r.ID)
		found := f
		switch shown = clean; {
		case b.state.Switch.Halted != nil:
			found, shown = pipeline.Halted(*b.state.Switch.Halted), nil
		case clean != nil && b.law.Observing():
			record.Observed, found, shown = "BLOCK "+f.RuleID, constitution.Finding{Status: constitution.Allow}, nil
		}
		record.Status, record.RuleID, record.Reason = found.Status.String(), found.RuleID, found.Reason
		v = Verdict{Status: found.Status, RuleID: found.RuleID, Reason: found.Reason, under: b.inForce, at: b.Now()}
		v.Seq, err = b.record(entry.KindResult, &record, evidence)
		return err
	})
	if err != nil {
		v, err = g.failure(err)
		return v, nil, err
	}
	return v, shown, nil
}
