package report

import (
	"slices"
	"time"

	"github.com/vion-runtime/vion/constitution"
)

// totals are the counts that every report starts from.
type totals struct {
	by          [constitution.Allow + 1]int
	all         int
	withheld    int
	first, last time.Time
}

func (t *totals) add(e *Event) {
	if t.all == 0 {
		t.first = e.Time
	}
	t.all, t.last = t.all+1, e.Time
	if t.by[e.Decision]++; e.Withheld() {
		t.withheld++
	}
}

// Chain says whether the entries that a report read were linked as they were written.
type Chain struct {
	// Damage is empty where they were, and otherwise names the first entry that cannot be trusted.
	Damage string `json:"damage,omitempty"`
}

// A Summary is the result of "vion trace --summary".
type Summary struct {
	TotalActions int `json:"totalActions"`
	Allowed      int `json:"allowed"`
	Blocked      int `json:"blocked"`
	Paused       int `json:"paused"`
	// Withheld counts the outputs among Blocked.
	Withheld   int           `json:"withheld"`
	Actors     []string      `json:"actors"`
	TopIntents []IntentCount `json:"topIntents"`
	TopRules   []RuleCount   `json:"topRules"`
	FirstEvent time.Time     `json:"firstEvent,omitzero"`
	LastEvent  time.Time     `json:"lastEvent,omitzero"`
	Accuracy
	Chain
}

// An IntentCount says how often one thing was asked for.
type IntentCount struct {
	Intent  string `json:"intent"`
	Count   int    `json:"count"`
	Blocked int    `json:"blocked"`
	Paused  int    `json:"paused"`
}

// A Summarizer gathers a [Summary]. Its zero value is ready for use.
type Summarizer struct {
	totals
	actors, intents, rules table
}

// Add counts an event. It never fails, and has the form that a [Reader] calls.
func (s *Summarizer) Add(e *Event) error {
	s.add(e)
	if e.Actor != "" {
		s.actors.add(e.Actor, "", e)
	}
	if e.RuleID != "" {
		s.rules.add(e.RuleID, "", e)
	}
	s.intents.add(e.Detail().Intent, "", e)
	return nil
}

// Summary sums up what was added.
func (s *Summarizer) Summary() Summary {
	actors := top(&s.actors, maxKeys, 1, func(n *tally) string { return n.text })
	slices.Sort(actors)
	return Summary{
		TotalActions: s.all, Allowed: s.by[constitution.Allow], Blocked: s.by[constitution.Block], Paused: s.by[constitution.Pause], Withheld: s.withheld,
		Actors:     actors,
		TopIntents: top(&s.intents, 10, 1, func(n *tally) IntentCount { return IntentCount{n.text, n.total, n.blocked, n.paused} }),
		TopRules:   top(&s.rules, 10, 1, func(n *tally) RuleCount { return RuleCount{n.text, n.total} }),
		FirstEvent: s.first, LastEvent: s.last,
		Accuracy: accuracyOf(&s.actors, &s.intents, &s.rules),
	}
}
