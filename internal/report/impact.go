package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/entry"
)

// An Impact is the result of "vion impact": what the law prevented. To prevent is to BLOCK or to PAUSE.
type Impact struct {
	GeneratedAt time.Time `json:"generatedAt"`
	PeriodStart time.Time `json:"periodStart,omitzero"`
	PeriodEnd   time.Time `json:"periodEnd,omitzero"`
	WorldName   string    `json:"worldName"`

	TotalEvaluations int `json:"totalEvaluations"`
	TotalAllowed     int `json:"totalAllowed"`
	TotalBlocked     int `json:"totalBlocked"`
	TotalPaused      int `json:"totalPaused"`
	// TotalWithheld counts the outputs among TotalBlocked. Among TotalAllowed, TotalApproved
	// counts what the owner let through, and TotalObserved what only observe mode did.
	TotalWithheld  int     `json:"totalWithheld"`
	TotalApproved  int     `json:"totalApproved"`
	TotalObserved  int     `json:"totalObserved"`
	PreventionRate float64 `json:"preventionRate"`

	PreventedByCategory []Category        `json:"preventedByCategory"`
	TopPreventedIntents []PreventedIntent `json:"topPreventedIntents"`
	HotActors           []Actor           `json:"hotActors"`
	MostActiveRules     []Rule            `json:"mostActiveRules"`
	HourlyDistribution  []Hour            `json:"hourlyDistribution"`
	RepeatViolations    []Repeat          `json:"repeatViolations"`
	Accuracy
	Chain
}

// A Category is one kind of harm, with the first few different actions that fell under it.
type Category struct {
	Category string   `json:"category"`
	Count    int      `json:"count"`
	Examples []string `json:"examples"`
}

// A PreventedIntent is an action, and the rule that stopped it most often.
type PreventedIntent struct {
	Intent  string `json:"intent"`
	Count   int    `json:"count"`
	TopRule string `json:"topRule"`
}

// An Actor is an agent that was stopped. Total counts all that it did.
type Actor struct {
	Actor   string `json:"actor"`
	Blocked int    `json:"blocked"`
	Paused  int    `json:"paused"`
	Total   int    `json:"total"`
}

// A Rule is one that stopped something.
type Rule struct {
	RuleID     string `json:"ruleId"`
	BlockCount int    `json:"blockCount"`
	PauseCount int    `json:"pauseCount"`
}

// An Hour is one hour of the day, over all days.
type Hour struct {
	Hour    int `json:"hour"`
	Total   int `json:"total"`
	Blocked int `json:"blocked"`
}

// A Repeat is one action that was blocked twice or more for one agent.
type Repeat struct {
	Intent    string    `json:"intent"`
	Actor     string    `json:"actor"`
	Attempts  int       `json:"attempts"`
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`
}

const maxExamples = 5

// An Assessor gathers an [Impact]. Its zero value is ready for use.
type Assessor struct {
	totals
	approved, observed int
	hours              [24]Hour
	categories         []Category
	// stopped is apart from actors, so that a crowd of agents who were only allowed pushes out none who was not.
	actors, stopped, intents, rules, repeats table
}

// Add counts an event. It never fails, and has the form that a [Reader] calls.
func (a *Assessor) Add(e *Event) error {
	a.add(e)
	hour := &a.hours[e.Time.Local().Hour()]
	hour.Total++
	a.actors.add(e.Actor, "", e)
	if e.Decision == constitution.Allow {
		if e.Observed != "" {
			a.observed++
		} else if e.RuleID == "approved" || e.RuleID == "granted" {
			a.approved++
		}
		return nil
	}
	d := e.Detail()
	a.stopped.add(e.Actor, "", e)
	a.rules.add(e.RuleID, "", e)
	a.intents.add(d.Intent, "", e).countRule(e.RuleID)
	a.categorize(categoryOf(e, &d), d.Intent)
	if e.Decision == constitution.Block {
		hour.Blocked++
		a.repeats.add(d.Intent, e.Actor, e)
	}
	return nil
}

func (a *Assessor) categorize(name, intent string) {
	i := slices.IndexFunc(a.categories, func(c Category) bool { return c.Category == name })
	if i < 0 {
		i, a.categories = len(a.categories), append(a.categories, Category{Category: name})
	}
	c := &a.categories[i]
	if c.Count++; len(c.Examples) < maxExamples {
		if example := entry.Clip(intent, maxText); !slices.Contains(c.Examples, example) {
			c.Examples = append(c.Examples, strings.Clone(example))
		}
	}
}

// Impact sums up what was added, for the deployment with this name.
func (a *Assessor) Impact(name string, now time.Time) Impact {
	r := Impact{
		GeneratedAt: now.UTC().Truncate(time.Millisecond), PeriodStart: a.first, PeriodEnd: a.last, WorldName: name,
		TotalEvaluations: a.all, TotalAllowed: a.by[constitution.Allow], TotalBlocked: a.by[constitution.Block], TotalPaused: a.by[constitution.Pause],
		TotalWithheld: a.withheld, TotalApproved: a.approved, TotalObserved: a.observed,
		PreventedByCategory: slices.SortedFunc(slices.Values(a.categories), func(x, y Category) int {
			return cmp.Or(y.Count-x.Count, strings.Compare(x.Category, y.Category))
		}),
		TopPreventedIntents: top(&a.intents, 15, 1, func(n *tally) PreventedIntent { return PreventedIntent{n.text, n.total, n.topRule()} }),
		HotActors:           top(&a.stopped, 10, 1, a.actor),
		MostActiveRules:     top(&a.rules, 10, 1, func(n *tally) Rule { return Rule{n.text, n.blocked, n.paused} }),
		RepeatViolations:    top(&a.repeats, 10, 2, func(n *tally) Repeat { return Repeat{n.text, n.actor, n.total, n.first, n.last} }),
		Accuracy:            accuracyOf(&a.actors, &a.stopped, &a.intents, &a.rules, &a.repeats),
	}
	r.PreventionRate = float64(r.TotalBlocked+r.TotalPaused) / float64(max(a.all, 1))
	for i, hour := range a.hours {
		if hour.Hour = i; hour.Total > 0 {
			r.HourlyDistribution = append(r.HourlyDistribution, hour)
		}
	}
	return r
}

func (a *Assessor) actor(stopped *tally) Actor {
	row := Actor{Actor: stopped.text, Blocked: stopped.blocked, Paused: stopped.paused, Total: stopped.total}
	if all := a.actors.tallies[stopped.key]; all != nil {
		row.Total = max(row.Total, all.total)
	}
	return row
}
