package prose

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// changing holds every verb that does more than look.
const changing = effect.Write | effect.Execute | grave

// A deed is one kind of action that a phrase names: some acts, on some things.
type deed struct {
	acts   []*token
	things []*token
	marks  effect.Marks
}

// A description is a phrase that has been taken apart.
type description struct {
	deeds      []deed
	excepted   []string // stems and classes after "except" or "no"
	exact      []string // terms in backticks
	over, upTo *effect.Money
	hedged     bool // holds a condition that cannot be checked
}

// describe reads a verb phrase or a noun phrase, or a list of them.
func (l *lexicon) describe(text string) (d description, ok bool) {
	parts := strings.Split(text, "`")
	for i := 1; i < len(parts); i += 2 {
		d.exact, parts[i] = append(d.exact, parts[i]), ""
	}
	if text, ok = fold(strings.Join(parts, " ")); !ok || len(text) > 1<<10 {
		return d, false
	}
	tokens := l.tokenize(nil, d.takeBounds(strings.ToLower(text)))
	var segment []*token
	flush := func() {
		if len(segment) > 0 {
			d.deeds = append(d.deeds, l.deed(segment))
		}
		segment = nil
	}
	excepting := false
	for i := range tokens {
		switch t := &tokens[i]; {
		case t.role == not || position("except excluding no", t.stem) >= 0:
			excepting = true
		case t.role == without || t.role == condition || t.role == while && t.stem != "by" || t.role == with && slices.ContainsFunc(tokens[i:], isConsent):
			d.hedged, excepting = true, true
		case excepting && t.role == content && !t.topic.is(weak):
			d.excepted = append(d.excepted, t.stem, t.topic.name)
		case excepting:
		case t.role == and || t.role == or || t.role == comma && t.stem != "(" && t.stem != ")":
			flush()
		case t.role == content || t.role == owner || t.role >= to && t.role <= with:
			segment = append(segment, t)
		}
	}
	flush()
	// "Read and write files" shares an object, and "Book flights and hotels" an act.
	for i := len(d.deeds) - 2; i >= 0; i-- {
		if a, b := &d.deeds[i], &d.deeds[i+1]; len(a.things) == 0 {
			a.things, a.marks = b.things, a.marks|b.marks
		} else if len(a.acts) == 0 && len(b.acts) > 0 && len(b.things) > 0 && b.acts[0].start > b.things[0].start {
			a.acts = b.acts
		}
	}
	for i := 1; i < len(d.deeds); i++ {
		if a, b := &d.deeds[i-1], &d.deeds[i]; len(b.acts) == 0 {
			b.acts = a.acts
		} else if len(b.things) == 0 {
			b.things, b.marks = a.things, b.marks|a.marks
		}
	}
	if len(d.deeds) == 0 && (len(d.exact) > 0 || d.over != nil) {
		d.deeds = []deed{{}}
	}
	return d, len(d.deeds) > 0
}

func isConsent(t token) bool {
	return position("approve review confirmation consent permission sign_off signoff authorize override", t.stem) >= 0
}

// takeBounds cuts "over $100" and "up to $50" out of the text.
func (d *description) takeBounds(text string) string {
	p := pieces(text)
	for _, q := range slices.Backward(quantities(p)) {
		from, cue := q.from-1, textAt(p, q.from-1)
		if cue == "than" || cue == "to" && textAt(p, from-1) == "up" {
			from--
			cue = textAt(p, from)
		}
		above := position("over above exceeding more greater larger >", cue) >= 0
		below := position("under below less <", cue) >= 0
		cued := above || below || position("up max maximum within", cue) >= 0
		if !cued {
			from = q.from
		}
		switch {
		case !cued && q.Currency == "":
			continue
		case q.Currency == "" || q.vague || timeUnit(textAt(p, q.to+1)) > 0:
			d.hedged = true
		case above:
			d.over = &q.Money
		default:
			if d.upTo = &q.Money; below {
				least, _ := numeral("0.000000001", true)
				q.Value = q.Value.Sub(least)
			}
		}
		text = text[:p[from].start] + text[p[q.to-1].end:]
	}
	return text
}

// deed tells the act of a phrase from its things: it is the first word, as in
// "Update ticket status", or the last of a noun phrase, as in "Log modification".
func (l *lexicon) deed(phrase []*token) (d deed) {
	end := slices.IndexFunc(phrase, func(t *token) bool { return t.role >= to })
	if end <= 0 {
		end = len(phrase)
	}
	for end > 1 && position("authority permission right capability", phrase[end-1].stem) >= 0 && phrase[end-2].role == content && !phrase[0].isVerb() {
		end--
	}
	first, last := phrase[0], phrase[end-1]
	compound := end > 1 && (end == len(phrase) || phrase[end].role != to) && first.isNoun() && (first.act.verb&grave != 0 && phrase[1].topic.is(weak|paper) && !phrase[1].topic.is(channel) || first.form == plural)
	var act *token
	switch {
	case first.isVerb() && !first.isNoun() && (first.form == base || first.form == gerund || end == 1):
		act = first
	case last.isVerb() && last.form != participle && (!last.isNoun() || last.form >= gerund || last.stem == "review" && end > 1):
		act = last
	case first.isVerb() && !compound && (end > 1 || len(phrase) > 1 || first.act.verb&grave != 0 && first.act.name != "buy") && first.form != participle:
		act = first
	}
	for i, t := range phrase {
		if t.role != content || t == act && (len(phrase) > 1 || !t.isNoun()) || t.stem == "access" {
			continue
		}
		if d.marks |= t.topic.marks; t.topic.is(data) && i > 0 && phrase[i-1].topic.is(person) && t.topic.name != "#email" {
			d.marks |= effect.Private
		}
		if t.topic.name == "#law" || t.stem == "constitution" || t.stem == "self" || i > 0 && phrase[i-1].role == owner && position("permission rule scope", t.stem) >= 0 {
			d.marks |= effect.Governance
		}
		d.things = append(d.things, t)
	}
	if act == nil || act.act.is(light) && act.act.name != "manage" {
		for i, t := range phrase[:end] {
			rest := phrase[i+1 : end]
			if t.topic.does != "" && (len(rest) == 0 || rest[0] == act || rest[0].topic.name == "#thing" && position("operation action activity authority", rest[0].stem) >= 0) {
				act = &token{stem: t.stem, start: t.start, act: l.actNamed(t.topic.does), topic: t.topic, implies: &l.classes[0]}
			}
		}
	}
	if act == nil {
		return d
	}
	if act.act.verb == effect.Spend {
		if first.stem == "financial" || first.stem == "monetary" {
			act = &token{start: act.start, act: l.actNamed("spend"), topic: first.topic, implies: act.implies}
		}
		d.things = slices.DeleteFunc(d.things, func(t *token) bool { return t.topic.does != "" })
	}
	d.acts = []*token{act}
	for rule := range strings.SplitSeq(act.act.when, ",") {
		topic, name, _ := strings.Cut(rule, "=")
		if slices.ContainsFunc(d.things, func(t *token) bool { return t.topic.name == "#"+topic && (t == last || act.act.verb == effect.Publish) }) {
			other := *act
			if other.act = l.actNamed(name); act.act.verb&grave != 0 {
				d.acts = nil
			}
			d.acts = append(d.acts, &other)
			break
		}
	}
	return d
}

// telling gives the things that say something: the weak ones only where there is nothing else.
func (d *deed) telling() []*token {
	return slices.DeleteFunc(slices.Clone(d.things), func(t *token) bool { return t.topic.is(weak) })
}

// exactPatterns narrows p to the terms in backticks, each of which may be a path, a host, a program or a tool.
func exactPatterns(p effect.Pattern, terms []string) []effect.Pattern {
	named, placed := p, p
	named.Vias = terms
	for _, term := range terms {
		term = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(term, "./"), "~/"), "/")
		if placed.Targets = append(placed.Targets, term); !strings.HasPrefix(term, "/") {
			term = "**/" + term
		}
		placed.Targets = append(placed.Targets, term, term+"/**")
	}
	return []effect.Pattern{named, placed}
}

// Phrase reads the description of a kind of action, such as "Delete customer
// records" or "database writes". An effect fits where any of the patterns does.
func Phrase(text string) ([]effect.Pattern, bool) { return Denial(text, nil) }

// Denial is Phrase for an agent that holds the given grants. What those name
// too is no hint of the thing denied: beside "Read customer orders", a denial of
// "Customer payment data" casts no doubt on everything about a customer.
func Denial(text string, grants []Grant) ([]effect.Pattern, bool) {
	if Embracing(text) {
		return []effect.Pattern{{}}, true
	}
	l := words()
	d, ok := l.describe(text)
	if !ok {
		return nil, false
	}
	var granted []string
	for _, g := range grants {
		held, _ := l.describe(g.Phrase)
		for _, deed := range held.deeds {
			granted = append(granted, l.names(deed.things)...)
			for _, act := range deed.acts {
				granted = append(granted, "@"+act.act.name)
			}
		}
	}
	var patterns []effect.Pattern
	for _, deed := range d.deeds {
		for _, p := range l.deniedActs(&deed, granted) {
			p.Over, p.UpTo, p.Loose = d.over, d.upTo, p.Loose || d.hedged
			if len(d.excepted) > 0 && !d.hedged {
				p.Without = []effect.Term{{Any: d.excepted}}
			}
			if len(d.exact) > 0 {
				p.Acts = nil
				patterns = append(patterns, exactPatterns(p, d.exact)...)
			} else {
				patterns = append(patterns, deniedThings(p, &deed, granted)...)
			}
		}
	}
	return patterns, len(patterns) > 0
}

// deniedActs gives patterns for the acts of a deed, wider than a grant's: who may not modify may not delete.
func (l *lexicon) deniedActs(d *deed, granted []string) []effect.Pattern {
	if len(d.acts) == 0 {
		if d.marks&effect.Bulk != 0 || slices.ContainsFunc(d.things, func(t *token) bool { return t.stem == "self_modification" || t.stem == "change" }) {
			return []effect.Pattern{{Verbs: changing}}
		}
		return []effect.Pattern{{}}
	}
	t := d.acts[0]
	p := effect.Pattern{Verbs: t.act.verb}
	switch name := t.act.name; {
	case slices.ContainsFunc(d.things, func(t *token) bool { return t.topic.kind == effect.Agent }) && (t.act.verb&grave != 0 && t.act.verb != effect.Delete || name == "do"):
		d.things = nil
		p.Verbs = effect.Instruct
	case d.marks&effect.Governance != 0 && t.act.verb != effect.Read:
		p.Verbs = effect.Write | effect.Delete
	case t.stem == "access" || t.stem == "use" || t.stem == "touch" || name == "do" && len(d.telling()) > 0:
		p.Verbs = 0
	case name == "write" && d.marks&effect.External != 0:
		p.Verbs = changing &^ effect.Execute
	case name == "write", name == "manage":
		p.Verbs |= effect.Delete
	case name == "update":
		p.Verbs |= effect.Delete
		p.Acts = strings.Fields("update write delete remove tamper manage reset grant revoke")
		rest := p
		rest.Acts, rest.Loose = slices.DeleteFunc(strings.Fields("create store label close assign cancel schedule merge commit"), func(act string) bool {
			return slices.Contains(granted, "@"+act)
		}), true
		return []effect.Pattern{p, rest}
	case name == "share", name == "send" && d.marks != 0:
		p.Verbs |= effect.Publish
	case t.act.verb == effect.Read || t.act.verb == effect.Delete || name == "spend" || name == "send" || name == "publish":
	default:
		p.Acts = append(strings.Split(t.act.covers, ","), name)
		if name == "create" {
			p.Acts = []string{name, "write"}
		}
		if t.act.verb == effect.Spend && granted == nil {
			return []effect.Pattern{p, {Verbs: effect.Spend, Loose: true}}
		}
	}
	return []effect.Pattern{p}
}

// deniedThings narrows p to the things of a deed: surely where the very words are met, and loosely where their like is.
func deniedThings(p effect.Pattern, d *deed, granted []string) []effect.Pattern {
	p.Marks = d.marks
	if d.marks&effect.Governance != 0 {
		p.Marks = effect.Governance
		return []effect.Pattern{p}
	}
	sure, loose := p, p
	loose.Loose, loose.Marks = true, d.marks&^effect.Private
	var hints []string
	things := slices.DeleteFunc(d.telling(), func(t *token) bool {
		return t.topic.marks != 0 && t.topic.name != "#card" && t.topic.name != "#stranger"
	})
	for _, t := range things {
		term := effect.Term{Any: []string{t.stem}}
		if t.isNoun() && (t.topic.name[1:] == t.stem || t.topic.is(person|sealed|only|risky)) && (t.topic.is(person) || !slices.Contains(granted, t.topic.name)) {
			term.Any = append(term.Any, t.topic.name)
		}
		if t.topic.is(risky | only) {
			term.Reach = effect.Setting
		}
		sure.Topics = append(sure.Topics, term)
		like := slices.DeleteFunc([]string{t.stem, t.topic.name}, func(s string) bool { return s == "" || slices.Contains(granted, s) })
		if len(like) > 0 && (!t.topic.is(person) || d.marks&effect.Private == 0) {
			loose.Topics = append(loose.Topics, effect.Term{Any: like, Reach: effect.Setting})
			if !t.topic.is(party|paper) && t.topic.kind == 0 {
				hints = append(hints, like...)
			}
		}
	}
	if p.Verbs == 0 && sure.Marks == 0 && len(things) == 0 {
		for _, t := range d.things {
			sure.Topics = append(sure.Topics, effect.Term{Any: []string{t.stem}})
		}
		sure.Loose = true
	}
	patterns := []effect.Pattern{sure}
	if len(loose.Topics) > 0 {
		patterns = append(patterns, loose)
	}
	if len(things) > 0 && d.marks&effect.Private != 0 && granted == nil {
		loose.Marks, loose.Topics = d.marks, nil
		patterns = append(patterns, loose)
	}
	if granted != nil && len(hints) > 0 && len(loose.Topics) > 1 {
		loose.Topics = []effect.Term{{Any: hints}}
		patterns = append(patterns, loose)
	}
	return patterns
}
