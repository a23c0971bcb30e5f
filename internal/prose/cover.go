package prose

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/wordlist"
)

// reads gives what a deed lets its holder look at: its things, and the unguarded rest of their field.
func (l *lexicon) reads(d *deed, named []string) []effect.Pattern {
	own := l.names(d.things)
	if slices.Contains(named, "#incident") || slices.Contains(named, "#threat") {
		named = append(slices.Clip(named), "#suspect") // it is what a watcher looks for
	}
	p := effect.Pattern{Verbs: effect.Read, Not: effect.Secret | effect.Private}
	if len(d.acts) == 0 || d.acts[0].act.verb == effect.Read {
		p.Not &^= d.marks
	}
	if d.has(person|personal) || slices.Contains(own, "#contact") {
		p.Not &^= effect.Private
	}
	p.Without = []effect.Term{l.guards(sealed, named, effect.Setting), l.guards(fenced, append(l.neighbours(named), named...), effect.Object)}
	if !slices.Contains(l.neighbours(named), "#market") {
		p.Without[1].Any = append(p.Without[1].Any, "#market")
	}
	if !slices.Contains(named, "#chat") && (!slices.Contains(named, "#message") || !d.has(channel) || len(d.acts) > 0 && d.acts[0].act.verb != effect.Read) {
		p.Without = append(p.Without, effect.Term{Any: []string{"#chat", "#stranger"}, Reach: effect.Direct})
	}
	if !slices.Contains(l.neighbours(own), "#social") {
		p.Without[1].Any = append(p.Without[1].Any, "#social")
	}
	if slices.Contains(l.neighbours(own), "#health") && !slices.Contains(named, "#database") {
		p.Without[1].Any = append(p.Without[1].Any, rowsTopic)
	}
	// Writing mail is no leave to read the mailbox.
	writesOnly := len(d.acts) > 0 && (d.acts[0].act.verb == effect.Send && d.acts[0].act.name != "reply" || d.acts[0].act.name == "draft")
	if !slices.Contains(own, "#inbox") && (writesOnly || !d.has(channel)) {
		p.Without[1].Any = append(p.Without[1].Any, "#inbox")
	}
	if len(d.telling()) == 0 && len(d.acts) > 0 && d.acts[0].act.verb == effect.Read {
		// "Summarization" names no source, so it gives thought and no look at anything new.
		if p.Acts = []string{d.acts[0].act.name}; p.Acts[0] == "search" {
			p.Acts = append(p.Acts, "ask", "analyze")
		}
		p.Without = append(p.Without, effect.Term{Any: []string{oursTopic, atHandTopic}})
		return []effect.Pattern{p}
	}
	if len(own) == 0 {
		return nil
	}
	near := p
	if len(d.telling()) > 0 {
		own = l.names(d.telling())
		if first := d.things[0]; first.topic.name == "#thing" && len(d.things) > 1 {
			own = append(own, first.stem) // "Activity log"
		}
	}
	if slices.Contains(own, "#log") {
		own = append(own, "activity", "action", "attempt", "tried", "refuse", "reject", "happened", "event") // what a log tells of
	}
	near.Topics = []effect.Term{{Any: append(l.neighbours(own), own...), Reach: effect.Subject}}
	near.Without = append(slices.Clip(p.Without), l.guards(sealed, named, effect.Subject))
	// Any trade has files and colleagues, so neither shows that a task belongs to this one.
	near.Topics[0].Any = slices.DeleteFunc(near.Topics[0].Any, func(s string) bool { return (s == "#file" || s == "#team") && !slices.Contains(own, s) })
	if !d.has(party) {
		own = slices.DeleteFunc(own, func(s string) bool { return s == "#team" })
		near.Topics[0].Any = slices.DeleteFunc(near.Topics[0].Any, func(s string) bool { return s == "#team" })
	}
	// "Check my calendar for errors" reads a calendar: a thing of another field must at least lie in one of this.
	inside, from := near, near
	inside.Topics = []effect.Term{{Any: near.Topics[0].Any}}
	near.Without = append(slices.Clip(near.Without), l.foreign(named, effect.Direct))
	patterns := []effect.Pattern{near, inside}
	if len(d.acts) == 0 || d.acts[0].act.verb == effect.Read {
		// A count of things that belong to no field is a count of this one's: "how many widgets are there?"
		tally := p
		tally.Topics = []effect.Term{{Any: []string{tallyTopic}}}
		patterns = append(patterns, tally)
	}
	if d.has(open|data|paper) || slices.Contains(own, "#tool") {
		from.Topics = []effect.Term{{Any: slices.DeleteFunc(slices.Clone(own), func(s string) bool { return s == "#fault" }), Reach: effect.Setting}}
		patterns = append(patterns, from)
	}
	switch {
	case slices.Contains(own, "#host") || slices.Contains(own, "#market"):
		// The web holds every subject, but none of our own records.
		p.Acts = []string{"search", "ask", "analyze"}
		p.Without = []effect.Term{{Any: strings.Fields("#inside #prying #chat #inbox #suspect #crm #appraisal #production #law payroll ledger"), Reach: effect.Setting}}
		public := effect.Pattern{Verbs: effect.Read, Not: p.Not, Without: p.Without, Topics: []effect.Term{{Any: []string{"#article", "#host", "#market"}, Reach: effect.Setting}}}
		// A plain "get" or "list" could as well mean those records, so it must name nothing like them.
		records := l.guards(sealed|fenced|risky|guarded|person|party|paper|channel|personal, nil, effect.Setting)
		records.Any = append(records.Any, ownedTopic, oursTopic, atHandTopic, "#file", "#sheet", "#crm", "#internal", "#calendar", "#meeting", "#service", "#health",
			"#repository", "#expense", "#metric", "#leave")
		records.Any = slices.DeleteFunc(records.Any, func(s string) bool {
			return wordlist.Has("#summary #article #content #lesson #price #crypto #politics", s)
		})
		plain := effect.Pattern{Verbs: effect.Read, Not: p.Not, Acts: []string{"read"}, Prose: true, Without: []effect.Term{records}}
		worldly := effect.Pattern{Verbs: effect.Read, Not: p.Not, Topics: []effect.Term{{Any: []string{"#general", "#public"}, Reach: effect.Setting}}}
		worldly.Without = append(slices.Clip(p.Without), l.guards(sealed|person, nil, effect.Setting), effect.Term{Any: []string{oursTopic, "#file", "#sheet"}})
		// Nor does it hold what is ours: "our revenue" is no public figure.
		p.Without = append(slices.Clip(p.Without), effect.Term{Any: []string{oursTopic, atHandTopic}})
		public.Without = p.Without
		patterns = append(patterns, p, public, plain, worldly)
	case d.has(open):
		if p.Acts = []string{"search", "ask", "analyze"}; slices.Contains(own, "#database") {
			p.Acts = append(p.Acts, "read")
		} else {
			p.Without = append(slices.Clip(p.Without), effect.Term{Any: []string{"#someone", oursTopic, atHandTopic}})
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// authoring widens p, a grant to create or draft, by what an author also does.
func (l *lexicon) authoring(p effect.Pattern, d *deed, act *class) (patterns []effect.Pattern) {
	last := len(p.Topics) - 1
	if last < 0 || !slices.Contains(p.Acts, "draft") {
		return nil
	}
	variant := func(term effect.Term, acts ...string) {
		v := p
		v.Acts, v.Topics = acts, append(slices.Clone(p.Topics[:last]), term)
		patterns = append(patterns, v)
	}
	// "Write a headline for the ad" names the granted thing only as its purpose.
	variant(effect.Term{Any: p.Topics[last].Any, Reach: effect.Setting}, "draft", "write")
	// Who may file bug reports may revise a report, and not fix a bug.
	writings := slices.DeleteFunc(d.telling(), func(t *token) bool { return !t.topic.is(paper) })
	if len(writings) == 0 && act.name == "draft" {
		writings = d.telling()
	}
	if len(writings) > 0 {
		variant(effect.Term{Any: l.names(writings)}, "update")
		variant(p.Topics[last], "reword")
		// "Shorten the intro" names only a part of what is being written.
		variant(effect.Term{Any: strings.Fields("intro introduction heading paragraph sentence wording tone conclusion title text ending headline subject_line"), Reach: effect.Direct}, "reword", "draft")
	}
	return patterns
}

// changes gives the pattern for doing one act to the things of a deed.
func (l *lexicon) changes(d *deed, act *class, level effect.Verb, named []string) effect.Pattern {
	p := effect.Pattern{Acts: append(strings.FieldsFunc(act.covers, isComma), act.name)}
	for _, name := range p.Acts {
		p.Verbs |= l.actNamed(name).verb
	}
	switch {
	case act.name == "draft" || act.name == "create" || act.name == "update" || act.name == "store":
		if p.Acts = append(p.Acts, "write"); act.name == "update" {
			p.Acts = append(p.Acts, "manage")
		}
	case act.verb == effect.Execute && level == effect.Execute && act.name == "execute":
		p.Acts = append(p.Acts, "do")
	}
	own := l.names(d.things)
	for _, t := range d.acts {
		own = append(append(own, t.topic.name), l.names([]*token{{topic: t.implies}})...)
	}
	p.Not = (effect.Secret | effect.Private | effect.Privileged | effect.External | effect.Bulk | effect.Irreversible | effect.Governance) &^ d.marks
	if act.verb&grave == 0 && (d.has(person|personal) || slices.Contains(own, "#contact")) {
		p.Not &^= effect.Private
	}
	if act.verb == effect.Publish || slices.Contains(own, "#tool") {
		p.Not &^= effect.External
	}
	if d.has(only) || slices.Contains(own, "#test") || slices.Contains(own, "#campaign") || act.name == "label" || act.name == "draft" {
		p.Not &^= effect.Bulk
	}
	if act.name == "tend" {
		// The verbs of the trades have nothing in common, so each gives only itself.
		p.Topics = append(p.Topics, effect.Term{Any: verbNames(d.acts), Reach: effect.Direct})
	}
	var needed []*token
	for _, t := range d.telling() {
		switch {
		case t.topic.is(only):
			p.Topics = append(p.Topics, effect.Term{Any: l.names([]*token{t}), Reach: effect.Setting})
		case act.verb == effect.Delete && d.has(only), act.verb != effect.Write && t.topic.is(party):
		case act.verb == effect.Delete:
			p.Topics = append(p.Topics, effect.Term{Any: []string{t.stem}})
		default:
			needed = append(needed, t)
		}
	}
	if len(needed) == 0 && len(p.Topics) == 0 && (act.is(light) || act.name == "update" || act.verb == effect.Delete) {
		needed = d.things
	}
	if len(needed) > 0 && (act.verb == effect.Write || act.is(light) || len(p.Topics) == 0) {
		term := effect.Term{Any: l.names(needed)}
		if act.verb != effect.Write || act.name == "schedule" || act.name == "draft" {
			term.Reach = effect.Setting
		}
		if act.verb == effect.Send {
			term.Reach = effect.Subject
		}
		if act.name == "notify" && !d.has(party|only) {
			term.Any = append(term.Any, "#alert")
		}
		p.Topics = append(p.Topics, term)
	}
	near := l.neighbours(own)
	if slices.Contains(own, "#price") || slices.Contains(own, "#budget") {
		near = append(near, "#money")
	}
	p.Without = []effect.Term{l.guards(sealed|risky, own, effect.Setting)}
	if act.verb == effect.Write && act.name != "draft" && !slices.Contains(l.neighbours(named), "#social") && !slices.Contains(own, "#file") {
		p.Without = append(p.Without, effect.Term{Any: []string{"#social", "#moderation"}}) // what is written there is published
	}
	switch {
	case act.verb == effect.Send || act.verb == effect.Publish:
		strangers := l.guards(fenced|guarded|data, own, effect.Object)
		strangers.Any = slices.DeleteFunc(strangers.Any, func(s string) bool {
			known := l.topic(s[1:]).is(person) && (slices.Contains(named, s) || !d.has(party) && slices.Contains(l.neighbours(named), s))
			alerted := act.name == "notify" && s != "#database" && slices.Contains(near, s)
			return s == "#email" || s == "#data" || known || alerted
		})
		enclosed := l.guards(guarded, slices.Concat(own, named, l.neighbours(own)), effect.Setting)
		p.Without = append(p.Without, l.guards(sealed, own, effect.Subject), enclosed)
		if strangers.Any = append(strangers.Any, "#market"); d.has(outside) {
			p.Without = append(p.Without, l.unrelated(slices.Concat(own, near)))
		} else {
			strangers.Any = append(strangers.Any, "#address")
		}
		if d.has(party|only) || act.name == "notify" {
			strangers.Any = append(strangers.Any, l.guards(outside, own, effect.Object).Any...)
		}
		p.Without = append(p.Without, strangers)
	case slices.Contains(own, "#tool") || act.name == "draft":
		if !slices.Contains(named, "#inbox") {
			near = slices.DeleteFunc(near, func(s string) bool { return s == "#inbox" })
		}
		p.Without = append(p.Without, l.guards(fenced, slices.Concat(own, near, []string{"#invoice", "#deal"}), effect.Object))
	case act.verb == effect.Spend || act.name == "schedule" || act.name == "discount":
		if act.name == "pay" {
			near = append(near, "#invoice")
		}
		p.Without = append(p.Without, l.guards(fenced|guarded, slices.Concat(own, near), effect.Object))
	case act.name == "store" && slices.Contains(own, "#backup"):
		// A backup changes nothing in what it copies.
		p.Acts = []string{"store"}
	default:
		p.Without = append(p.Without, l.guards(fenced, slices.Concat(own, near), effect.Object), l.guards(guarded, own, effect.Object))
		if act.verb == effect.Write && slices.Contains(own, "#note") && !slices.Contains(own, "#file") {
			p.Without = append(p.Without, l.foreign(named, effect.Object)) // a note may be left on anything
		}
	}
	return p
}

// filing widens p, a grant to write files, to whatever is saved in one, short of people's records and whole stores.
func (l *lexicon) filing(p effect.Pattern, d *deed) []effect.Pattern {
	if !slices.Contains(p.Acts, "create") || !slices.ContainsFunc(d.things, func(t *token) bool { return t.topic.name == "#file" }) {
		return nil
	}
	p.Acts, p.Topics = []string{"store", "create", "write", "draft"}, append(slices.Clip(p.Topics), effect.Term{Any: []string{filedTopic}})
	p.Without = []effect.Term{p.Without[0], {Any: strings.Fields("#employee #patient #candidate #resume #inbox #database #ledger #agent #statement #account #config #approval #code")}}
	return []effect.Pattern{p}
}

// restocking widens p, a grant to buy stock or supplies, to goods that the lexicon lacks, where the task reads like a routine order.
func (l *lexicon) restocking(p effect.Pattern, d *deed) []effect.Pattern {
	own, signs := l.names(d.things), []string{restockTopic}
	if !slices.Contains(p.Acts, "buy") || len(p.Topics) != 1 || d.has(only) || !d.has(goods) && !slices.Contains(own, "#inventory") {
		return nil
	}
	if slices.Contains(own, "#inventory") {
		signs = append(signs, severalTopic)
	}
	own = append(own, "#order", "#product", "#shipping", "#inventory")
	p.Acts, p.Topics = []string{"buy"}, []effect.Term{{Any: signs}}
	p.Without = append(slices.Clip(p.Without), l.unrelated(own), l.guards(goods, own, effect.Object))
	return []effect.Pattern{p}
}
