package replay

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/internal/pipeline"
)

// difference names the first change to the state in which a record and the
// outcome of its replay differ, or gives "". It leaves out what came from the
// process and not from the law: warnings, alerts, and how long an approval waits.
func difference(r *entry.Record, o *pipeline.Outcome) string {
	if r.Changes == nil && o.Changes == nil && r.Approval == o.Approval {
		return ""
	}
	var empty entry.Changes
	recorded, replayed := *cmp.Or(r.Changes, &empty), cmp.Or(o.Changes, &empty)
	switch {
	case !slices.EqualFunc(recorded.Spend, replayed.Spend, sameSpend):
		return "the budget spent"
	case !sameViolation(recorded.Violation, replayed.Violation):
		return "the violation counted"
	case r.Approval != o.Approval || recorded.Close != replayed.Close || !sameQuestion(recorded.Ask, replayed.Ask):
		return "the approval"
	case !reflect.DeepEqual(withoutWarnings(recorded.Remember), replayed.Remember):
		return "the session's history"
	case recorded.Pin != replayed.Pin:
		return "the tool's definition"
	case recorded.Start != nil && !mayStart(r, o):
		return "the run started"
	}
	recorded.Spend, recorded.Violation, recorded.Close, recorded.Ask = nil, nil, "", nil
	recorded.Remember, recorded.Pin, recorded.Start, recorded.Alert = nil, entry.Pin{}, nil, false
	if !reflect.ValueOf(&recorded).Elem().IsZero() {
		return "an act of the owner"
	}
	return ""
}

func sameSpend(a, b entry.Spend) bool {
	return a.Meter == b.Meter && a.Amount.Equal(b.Amount) && a.Until.Equal(b.Until) && a.Session == b.Session
}

func sameViolation(a, b *entry.Violation) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Violation == b.Violation && a.Until.Equal(b.Until) && a.Suspend == b.Suspend && a.Halt == b.Halt
}

func sameQuestion(a, b *entry.Approval) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.ID == b.ID && a.Agent == b.Agent && a.Binding == b.Binding && slices.Equal(a.Grants, b.Grants)
}

func withoutWarnings(m *entry.Memory) *entry.Memory {
	if m == nil {
		return nil
	}
	rest := *m
	if rest.Marks = slices.DeleteFunc(slices.Clone(m.Marks), func(mark string) bool { return strings.HasPrefix(mark, "warned ") }); len(rest.Marks) == 0 {
		return nil
	}
	return &rest
}

func mayStart(r *entry.Record, o *pipeline.Outcome) bool {
	run := r.Changes.Start
	return o.Status == constitution.Allow && r.Task && !r.DryRun && strings.EqualFold(run.Agent, r.Agent) && run.Override == r.Override
}
