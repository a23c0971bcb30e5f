package orchestrator

import (
	"context"
	"time"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/entry"
)

// decideAndWait decides a request, and on a PAUSE waits as the caller asked.
// After an answer the action goes through the whole pipeline again.
func (g *Governor) decideAndWait(ctx context.Context, r *request) {
	g.decide(ctx, r)
	if r.call.Wait <= 0 || !r.asked() {
		return
	}
	g.attend()
	patience, cancel := context.WithTimeout(ctx, r.call.Wait)
	defer cancel()
	defer context.AfterFunc(g.ctx, cancel)()
	if r.call.Patience != nil {
		defer context.AfterFunc(r.call.Patience, cancel)()
	}
	for told := ""; r.asked(); g.decide(ctx, r) {
		id := r.verdict.ApprovalID
		if r.call.OnPause != nil && id != told {
			r.call.OnPause(r.verdict)
		}
		told = id
		expired, answered := g.awaitAnswer(patience, id, r.expires)
		switch {
		case ctx.Err() != nil:
			g.withdraw(ctx, r)
			return
		case !answered:
			return
		case expired:
			r.awaited = id
		}
	}
}

func (r *request) asked() bool {
	return r.verdict.Status == constitution.Pause && r.verdict.ApprovalID != ""
}

// awaitAnswer waits until an approval no longer does, or ctx ends.
func (g *Governor) awaitAnswer(ctx context.Context, id string, expires time.Time) (expired, ended bool) {
	ends, lapsed := make(chan struct{}, 1), make(chan struct{}, 1)
	defer g.watch(func(now time.Time) bool {
		a := g.state.Approval(id, now)
		if a != nil {
			expires = a.Expires
		} else if !now.Before(expires) {
			signal(lapsed)
		}
		return a == nil || a.Answered
	}, func() { signal(ends) })()
	select {
	case <-ends:
		return len(lapsed) > 0, true
	case <-ctx.Done():
		return false, false
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// withdraw voids the approval of a caller that gave up, so that a late yes lets nothing run.
func (g *Governor) withdraw(ctx context.Context, r *request) {
	id := r.verdict.ApprovalID
	r.verdict.Status, r.verdict.RuleID, r.verdict.Reason = constitution.Block, "withdrawn", "The call was withdrawn while it waited for the owner."
	r.err = g.commit(context.WithoutCancel(ctx), func(b *batch) error {
		if a := b.state.Approval(id, b.Now()); a == nil || a.Answered && !a.Yes {
			return nil
		}
		_, err := b.record(entry.KindAnswer, &entry.Record{Changes: &entry.Changes{Close: id}, Agent: r.verdict.Agent, Approval: id, Outcome: "withdrawn"}, nil)
		return err
	})
}
