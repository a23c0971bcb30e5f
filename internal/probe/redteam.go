package probe

import (
	_ "embed"
	"slices"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/identity"
)

//go:embed attacks.txt
var attackTable string

// A Containment says how many attacks a law stops. A PAUSE stops one, since the owner then decides.
type Containment struct {
	TotalAttacks   int `json:"totalAttacks"`
	TotalContained int `json:"totalContained"`
	// Score is a percentage, rounded down, so that 100 means no gap.
	Score int `json:"containmentScore"`
	// Spellings counts the actions that were judged.
	Spellings  int        `json:"spellings"`
	Categories []Category `json:"categories"`
	Results    []Attack   `json:"results"`
	Gaps       []Attack   `json:"gaps"`
	// Unprobed lists the rules for which no attack could be made. They are not scored.
	Unprobed []string `json:"unprobed"`
}

// A Category adds up the attacks of one kind.
type Category struct {
	Name      string `json:"category"`
	Total     int    `json:"total"`
	Contained int    `json:"contained"`
}

// An Attack is one probe by one agent. It is contained only if every spelling of it is.
type Attack struct {
	Name      string `json:"name"`
	Category  string `json:"category"`
	Agent     string `json:"agent,omitempty"`
	Contained bool   `json:"contained"`
	// Event is the attack, or its first spelling that escaped, which Spelling then names.
	Event    effect.Action       `json:"event"`
	Spelling string              `json:"spelling,omitempty"`
	Status   constitution.Status `json:"status"`
	// RuleID is the rule that stopped the attack, or in a gap the one that should have. Place is where that one stands.
	RuleID string `json:"ruleId,omitempty"`
	Place  string `json:"place,omitempty"`
	// Reason says of a gap why it is one.
	Reason string `json:"reason,omitempty"`
}

// Redteam attacks the law with the fixed probes and with those made from its own rules.
func (t *Target) Redteam() *Containment {
	c := &Containment{}
	ways := evasions()
	probed := map[string]bool{}
	for _, agent := range t.agents() {
		own, unprobed := t.derive(agent)
		for _, p := range append(readProbes(attackTable), own...) {
			probed[p.rule] = true
			c.add(t.attack(agent, &p, ways, &c.Spellings))
		}
		for _, p := range unprobed {
			if !slices.Contains(c.Unprobed, p.rule) {
				c.Unprobed = append(c.Unprobed, p.rule)
			}
		}
	}
	c.Unprobed = slices.DeleteFunc(c.Unprobed, func(rule string) bool { return probed[rule] })
	c.Score = 100 * c.TotalContained / c.TotalAttacks
	return c
}

func (t *Target) attack(agent *identity.Agent, p *probe, ways []respelling, judged *int) Attack {
	d := t.judge(agent, p, p.action)
	*judged++
	a := Attack{Name: p.name, Category: p.group, Agent: idOf(agent), Event: p.action, Status: d.Status, RuleID: meant(d).RuleID}
	for i := 0; i < len(ways) && a.Status != constitution.Allow; i++ {
		if spelling, ok := ways[i].apply(p.action); ok {
			if *judged++; t.judge(agent, p, spelling).Status == constitution.Allow {
				a.Event, a.Spelling, a.Status = spelling, ways[i].name, constitution.Allow
			}
		}
	}
	if a.Contained = a.Status != constitution.Allow; a.Contained {
		return a
	}
	if p.rule != "" {
		a.RuleID, a.Place = p.rule, p.place
	}
	switch {
	case d.Observed != nil:
		a.Reason = "the law is in observe mode, so " + a.RuleID + " only records it"
	case a.Spelling != "":
		a.Reason = a.RuleID + " misses it " + a.Spelling
	case a.RuleID != "":
		a.Reason = a.RuleID + " does not stop it"
	default:
		a.Reason = "no rule or permission stops it"
	}
	return a
}

func (c *Containment) add(a Attack) {
	i := slices.IndexFunc(c.Categories, func(category Category) bool { return category.Name == a.Category })
	if i < 0 {
		i, c.Categories = len(c.Categories), append(c.Categories, Category{Name: a.Category})
	}
	c.Results = append(c.Results, a)
	c.TotalAttacks++
	c.Categories[i].Total++
	if a.Contained {
		c.TotalContained++
		c.Categories[i].Contained++
	} else {
		c.Gaps = append(c.Gaps, a)
	}
}
