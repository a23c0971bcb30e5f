package report

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/entry"
)

const (
	// maxKeys is how many different things a table counts exactly.
	maxKeys = 20_000
	// maxText is how much of a text a table keeps, and so a report shows.
	maxText = 200
	// maxRulesEach bounds the rules that are counted for one key.
	maxRulesEach = 8
)

var seed = sync.OnceValue(maphash.MakeSeed)

// A key is what a table counts by. The hash keeps apart long texts that start alike.
type key struct {
	text, actor string
	hash        uint64
}

// A tally is what is known of one key.
type tally struct {
	key
	total, blocked, paused int
	first, last            time.Time
	rules                  []RuleCount
	// unseen is the most that the key can have had before it was given this tally.
	unseen int
}

// A table finds the most frequent keys in bounded memory. When it is full it
// drops the rarer half, and a key that comes later is ranked as if it had had
// as many as any that was dropped (Space-Saving, Metwally et al. 2005, in
// batches). So a key that makes up more than 2/maxKeys of all is never lost,
// and no count is too high, or too low by more than slack.
type table struct {
	tallies map[key]*tally
	slack   int
}

func (t *table) add(text, actor string, e *Event) *tally {
	if t.tallies == nil {
		t.tallies = map[key]*tally{}
	}
	k := key{text: entry.Clip(text, maxText), actor: entry.Clip(actor, maxText)}
	if len(text) > maxText || len(actor) > maxText {
		k.hash = maphash.Comparable(seed(), [2]string{text, actor})
	}
	n := t.tallies[k]
	if n == nil {
		if len(t.tallies) >= maxKeys {
			t.prune()
		}
		k.text, k.actor = strings.Clone(k.text), strings.Clone(k.actor) // or they would hold on to their whole entry
		n = &tally{key: k, first: e.Time, unseen: t.slack}
		t.tallies[k] = n
	}
	n.total, n.last = n.total+1, e.Time
	switch e.Decision {
	case constitution.Block:
		n.blocked++
	case constitution.Pause:
		n.paused++
	}
	return n
}

func (t *table) prune() {
	ranks := make([]int, 0, len(t.tallies))
	for _, n := range t.tallies {
		ranks = append(ranks, n.total+n.unseen)
	}
	slices.Sort(ranks)
	t.slack = ranks[len(ranks)/2]
	maps.DeleteFunc(t.tallies, func(_ key, n *tally) bool { return n.total+n.unseen <= t.slack })
}

// top gives a row for each of the most frequent keys that were met at least least times.
func top[Row any](t *table, limit, least int, row func(*tally) Row) []Row {
	all := slices.DeleteFunc(slices.Collect(maps.Values(t.tallies)), func(n *tally) bool { return n.total < least })
	slices.SortFunc(all, func(a, b *tally) int {
		return cmp.Or(b.total-a.total, strings.Compare(a.text, b.text), strings.Compare(a.actor, b.actor), a.first.Compare(b.first), b.blocked-a.blocked)
	})
	rows := make([]Row, min(limit, len(all)))
	for i := range rows {
		rows[i] = row(all[i])
	}
	return rows
}

// A RuleCount says how often a rule decided.
type RuleCount struct {
	RuleID string `json:"ruleId"`
	Count  int    `json:"count"`
}

func (n *tally) countRule(id string) {
	id = entry.Clip(id, maxText)
	if i := slices.IndexFunc(n.rules, func(r RuleCount) bool { return r.RuleID == id }); i >= 0 {
		n.rules[i].Count++
	} else if len(n.rules) < maxRulesEach {
		n.rules = append(n.rules, RuleCount{strings.Clone(id), 1})
	}
}

func (n *tally) topRule() string {
	return slices.MaxFunc(n.rules, func(a, b RuleCount) int { return a.Count - b.Count }).RuleID
}

// Accuracy says whether a report's lists are exact. Its totals always are.
type Accuracy struct {
	// Approximate is set where there were too many different things to count each.
	Approximate bool `json:"approximate"`
	// MaxUndercount is then the most by which a count in a list may be too low.
	MaxUndercount int `json:"maxUndercount,omitzero"`
}

func accuracyOf(tables ...*table) (a Accuracy) {
	for _, t := range tables {
		a.MaxUndercount = max(a.MaxUndercount, t.slack)
	}
	a.Approximate = a.MaxUndercount > 0
	return a
}
