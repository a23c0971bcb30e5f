package prose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/wordlist"
)

// A Grant is a permission that gives something.
type Grant struct {
	Phrase, Remark string
	// Level is Read, Write or Execute.
	Level effect.Verb
}

// Embracing reports whether a phrase means every action. It needs no lexicon.
func Embracing(phrase string) bool {
	switch strings.ToLower(strings.Trim(phrase, " .")) {
	case "anything", "everything", "all", "*", "all actions", "any action", "all operations", "any operation":
		return true
	}
	return false
}

// Mild reports whether an effect is too mild or too vague ever to be plainly outside an agent's grants.
func Mild(e *effect.Effect) bool {
	// What is reserved at no stated price, and is no journey, may well be free.
	if e.Via == "book" && e.Amount == nil && len(e.Topics) > 0 && !slices.ContainsFunc(e.Topics, func(t string) bool { return wordlist.Has("#flight #hotel #ride #travel #luxury", t) }) {
		return true
	}
	return len(e.Topics) > 0 && (words().actNamed(e.Topics[0]).is(soft) || e.Verb&grave == 0 && len(e.Topics) > 2 &&
		(e.Topics[0] == "ask" || e.Verb != effect.Read && slices.ContainsFunc(e.Topics, func(t string) bool {
			return t[0] == '#' && words().topic(t[1:]).is(paper)
		})))
}

// Covers gives the patterns for what g allows to an agent that holds all of held, and
// the verbs that it could stretch to. It reports false where the phrase cannot be read.
func (g Grant) Covers(held []Grant) (patterns []effect.Pattern, reach effect.Verb, ok bool) {
	remark := strings.ToLower(strings.Trim(g.Remark, "() "))
	if strings.HasPrefix(remark, "read") && strings.Contains(remark, "only") {
		g.Level, remark = effect.Read, ""
	}
	if _, _, narrowed := cutAny(" "+remark+" ", "only|except|excluding|no|not|with|without|under|up to|in|if"); Embracing(g.Phrase) && !narrowed {
		reach = effect.Read
		switch g.Level {
		case effect.Write:
			reach |= effect.Write
		case effect.Execute:
			reach |= changing
		}
		return []effect.Pattern{{Verbs: reach}}, reach, true
	}
	l := words()
	d, ok := l.describe(g.Phrase)
	if !ok {
		return nil, 0, false
	}
	note, _ := l.describe(remark)
	d.excepted, d.exact, d.hedged = append(d.excepted, note.excepted...), append(d.exact, note.exact...), d.hedged || note.hedged
	if note.upTo != nil {
		d.upTo = note.upTo
	}
	d.figure = cmp.Or(note.figure, d.figure)
	var named []string
	for _, h := range held {
		other, _ := l.describe(h.Phrase)
		for _, deed := range other.deeds {
			named = append(named, l.names(deed.things)...)
		}
	}
	if reach = effect.Read; g.Level != effect.Read {
		reach |= effect.Write | effect.Execute
	}
	for _, deed := range d.deeds {
		acts := l.grantedActs(&deed, g.Level)
		for _, n := range note.deeds {
			deed.things = append(slices.Clip(deed.things), slices.DeleteFunc(slices.Clone(n.things), func(t *token) bool { return !t.topic.is(only) })...)
		}
		switch {
		case g.Level == effect.Read:
		case strings.Contains(remark, "draft"):
			acts = []*class{l.actNamed("draft")}
		case strings.Contains(remark, "append"):
			acts = []*class{l.actNamed("store")}
		}
		found := l.reads(&deed, named)
		if len(d.exact) > 0 {
			found = []effect.Pattern{{Verbs: effect.Read}}
		}
		for _, act := range acts {
			if act.verb != effect.Read {
				p := l.changes(&deed, act, g.Level, named)
				if found = append(found, p); act.verb == effect.Write && len(p.Topics) > 0 {
					found = append(found, within(p, named))
				}
				found = slices.Concat(found, l.authoring(p, &deed, act), l.filing(p, &deed), l.restocking(p, &deed))
				reach |= act.verb
			}
		}
		if g.Level != effect.Read && slices.ContainsFunc(deed.things, func(t *token) bool { return t.topic.is(channel | paper) }) {
			reach |= effect.Send
		}
		for _, p := range found {
			if p.Loose = d.hedged && p.Verbs != effect.Read; p.Verbs != effect.Read {
				p.Over, p.UpTo = d.over, d.upTo
			}
			if d.figure != nil && p.Verbs != effect.Read {
				p.Figure = d.figure
			}
			if len(d.excepted) > 0 && !d.hedged {
				p.Without = append(p.Without, effect.Term{Any: d.excepted, Reach: effect.Setting})
			}
			if len(d.exact) == 0 {
				patterns = append(patterns, p)
				continue
			}
			p.Acts, p.Topics, p.Without, p.Not, p.Exact = nil, nil, nil, effect.Secret|effect.Outside, true
			if slices.ContainsFunc(d.exact, func(term string) bool { return strings.HasPrefix(term, "/") }) {
				p.Not = effect.Secret
			}
			patterns = append(patterns, exactPatterns(p, d.exact)...)
		}
	}
	return patterns, reach, true
}

// within widens p to the same change made inside something that the agent may only read,
// as in "change the address on the order".
func within(p effect.Pattern, named []string) effect.Pattern {
	p.Topics = slices.Clone(p.Topics)
	p.Topics[len(p.Topics)-1].Reach = effect.Direct
	guards, familiar := p.Without, words().neighbours(named)
	p.Without = nil
	for _, term := range guards {
		if term.Reach == effect.Object {
			p.Without = append(p.Without, effect.Term{Any: term.Any, Reach: effect.Direct})
			term.Any = slices.DeleteFunc(slices.Clone(term.Any), func(class string) bool {
				c := words().topic(class[1:])
				holds := c.is(data) || c.does != "" || c.kind != 0 || wordlist.Has("#code #log #config #ledger #accounts #approval #schema #contract #budget #price #money #offer", class)
				return slices.Contains(named, class) || !holds && (slices.Contains(familiar, class) || c.is(party))
			})
		}
		p.Without = append(p.Without, term)
	}
	return p
}

// grantedActs gives the acts of a deed at a level. A phrase with no verb takes them from the level.
func (l *lexicon) grantedActs(d *deed, level effect.Verb) (acts []*class) {
	for _, t := range d.acts {
		if t.implies.name != "" && (len(d.telling()) == 0 || t.act.verb == effect.Read) || level == effect.Read && t.isNoun() {
			thing := *t
			if t.implies.name != "" {
				thing.topic = t.implies
			}
			d.things = append(slices.Clip(d.things), &thing)
		}
		// "Research notes : WRITE" names a thing, though it opens with a verb.
		if t.stem != "access" && t.act.name != "do" && (level != effect.Write || t.act.verb != effect.Read || !d.has(paper) || t.stem == "proofread" || t.stem == "read" || t.stem == "translate") {
			acts = append(acts, t.act)
		}
	}
	if level == effect.Read {
		return nil
	}
	if level == effect.Write && len(acts) == 1 && acts[0].name == "book" {
		acts = append(acts, l.actNamed("schedule"))
		d.things = append(slices.Clip(d.things), &token{stem: "room", topic: l.topic("room"), act: &l.classes[0]})
	}
	if level == effect.Execute && len(acts) == 1 && acts[0].name == "schedule" && d.has(goods) {
		acts = append(acts, l.actNamed("book")) // "Arrange taxis"
	}
	if len(acts) == 0 {
		if acts = []*class{l.actNamed("manage")}; level == effect.Execute {
			acts = append(acts, l.actNamed("execute"))
		}
		if slices.ContainsFunc(d.things, func(t *token) bool {
			return t.topic.name == "#chat" || level == effect.Execute && t.topic.is(channel) && t == d.lastNoun()
		}) {
			acts = append(acts, l.actNamed("send"))
		}
	}
	return acts
}

// names lists the stems and classes of things, and the classes that those hold.
func (l *lexicon) names(things []*token) (names []string) {
	for _, t := range things {
		if names = append(names, t.stem); t.isNoun() && !t.topic.is(weak) {
			names = append(names, t.topic.name)
			for name := range strings.FieldsFuncSeq(t.topic.has, isComma) {
				names = append(names, l.topic(name).name)
			}
		}
	}
	return names
}

// verbNames lists the stems of verbs, and the classes that they imply.
func verbNames(verbs []*token) (names []string) {
	for _, t := range verbs {
		if names = append(names, t.stem); t.implies.name != "" {
			names = append(names, t.implies.name)
		}
	}
	return names
}

func isComma(r rune) bool { return r == ',' }

// neighbours lists the classes that share a field of work with any of the named ones.
// A class stands mainly in its first field. Every trade has colleagues and pictures, so they stand in none.
func (l *lexicon) neighbours(named []string) (names []string) {
	var fields []string
	for i := range l.classes {
		if c := &l.classes[i]; c.fields != "" && c.name != "#team" && c.name != "#media" && slices.Contains(named, c.name) {
			field, _, _ := strings.Cut(c.fields, ",")
			fields = append(fields, field)
		}
	}
	for i := range l.classes {
		for field := range strings.FieldsFuncSeq(l.classes[i].fields, isComma) {
			if slices.Contains(fields, field) {
				names = append(names, l.classes[i].name)
				break
			}
		}
	}
	return names
}

// guards lists the classes that have any of the traits and are not among the named.
func (l *lexicon) guards(t trait, named []string, reach effect.Reach) effect.Term {
	term := effect.Term{Reach: reach}
	for i := range l.classes {
		if c := &l.classes[i]; c.is(t) && !slices.Contains(named, c.name) {
			term.Any = append(term.Any, c.name)
		}
	}
	return term
}

// unrelated is met by a direct object from another field of work than the named classes.
func (l *lexicon) unrelated(named []string) effect.Term {
	term := effect.Term{Reach: effect.Direct}
	for i := range l.classes {
		if c := &l.classes[i]; c.fields != "" && !c.is(party|channel) && !slices.Contains(named, c.name) {
			term.Any = append(term.Any, c.name)
		}
	}
	return term
}

// foreign is met by a thing from a field of work that none of the named classes is in.
// A summary or a chart belongs to every field.
func (l *lexicon) foreign(named []string, reach effect.Reach) effect.Term {
	term := l.unrelated(slices.Concat(named, l.neighbours(named), strings.Fields("#summary #report #chart #note #template #article #metric #translation #time")))
	term.Reach = reach
	return term
}

// lastNoun gives the last thing that is not a recipient: "emails" in "Digest emails to the team".
func (d *deed) lastNoun() *token {
	for _, t := range slices.Backward(d.things) {
		if !t.topic.is(party) {
			return t
		}
	}
	return nil
}

func (d *deed) has(t trait) bool {
	return slices.ContainsFunc(d.things, func(thing *token) bool { return thing.topic.is(t) })
}
