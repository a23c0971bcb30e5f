package prose

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/wordlist"
)

// A Work is an agent's line of work, as its owner's own words give it. Those words are
// the best lexicon of the trade, so they cover plain tasks that no one grant spells out.
type Work struct {
	*lexicon
	duties          []duty
	named           vocabulary  // by any grant
	near            []string    // the classes in the fields of those
	barred          vocabulary  // named by a denial alone
	fixed           vocabulary  // may be read, but a denial keeps it from change
	withheld        vocabulary  // a denial keeps it from being sent, bought or published
	viewed, changed vocabulary  // named by a grant to read, and by one to change
	verdicts        []string    // denied acts, which a status may stand for: "mark it as rejected"
	reach           effect.Verb // what the phrases of the grants could mean as tasks
	// narrow is set where a grant has a condition, an exception or an exact term, which wider reads would undo.
	narrow bool
	shy    bool // something personal is denied, and not of the staff alone
}

// A vocabulary holds topic classes, and words by their roots.
type vocabulary []string

func (v vocabulary) has(topic string) bool { return slices.Contains(v, root(topic)) }

// root makes one word of "irrigate" and "irrigation".
func root(stem string) string {
	if stem == "" || stem[0] == '#' {
		return stem
	}
	for _, suffix := range [...]string{"ations", "ation", "ating", "ate", "ance", "ment", "ing", "ion", "ies", "ed", "al", "ie", "e", "y", "s"} {
		if rest, ok := strings.CutSuffix(stem, suffix); ok && len(rest) > 3 {
			return strings.TrimSuffix(rest, "e")
		}
	}
	return stem
}

func (l *lexicon) vocabulary(things []*token) (v vocabulary) {
	for _, name := range l.names(things) {
		v = append(v, root(name))
	}
	for _, t := range things {
		// "Stock counts" teaches "count" too.
		if i := strings.LastIndexByte(t.stem, '_'); i > 0 && len(t.stem)-i > 4 {
			if e, _ := l.find(t.stem[i+1:]); e.topic == 0 && e.role == content {
				v = append(v, root(t.stem[i+1:]))
			}
		}
	}
	return v
}

// NewWork reads the line of work from an agent's grants, the phrases that it is denied or must ask for, and its caps.
func NewWork(grants []Grant, denials, caps []string) *Work {
	w := &Work{lexicon: words()}
	for i, g := range grants {
		w.addGrant(i, g)
	}
	w.near = w.neighbours(w.named)
	denials = slices.Clip(denials)
	for _, text := range caps {
		text, _ = fold(text)
		for _, part := range parts(text) {
			part, _ = cutApproval(part)
			if phrase, ok := cutProhibition(part); ok {
				denials = append(denials, phrase)
			}
		}
	}
	for _, phrase := range denials {
		d, _ := w.describe(phrase)
		for i := range d.deeds {
			w.addDenial(&d.deeds[i])
		}
	}
	return w
}

func (w *Work) addGrant(index int, g Grant) {
	d, _ := w.describe(g.Phrase)
	note, _ := w.describe(g.Remark)
	text := strings.NewReplacer("(", " ", ")", " ", "-", " ").Replace(strings.ToLower(" " + g.Phrase + " " + g.Remark + " "))
	_, _, usual := cutAny(text, "read only|append only")
	_, _, limited := cutAny(text, "only|own")
	limited = limited && !usual
	if len(d.exact)+len(note.exact)+len(d.excepted)+len(note.excepted) > 0 || g.Level == effect.Read && (limited || d.hedged || note.hedged) {
		w.narrow = true
		for _, name := range slices.Concat(d.excepted, note.excepted) {
			if name != "" {
				w.barred = append(w.barred, root(name))
			}
		}
		return
	}
	if strings.Contains(text, " read only ") {
		g.Level = effect.Read
	}
	plain := !limited && !d.bounded() && !note.bounded() && !strings.Contains(strings.ToLower(g.Remark), "draft") &&
		!slices.ContainsFunc(note.deeds, func(n deed) bool { return n.has(only) })
	// The phrase may mean as a task what it does not as a permission: "Boost posts" spends.
	var meant []string
	if said := Task(g.Phrase); g.Level != effect.Read && len(said) == 1 && said[0].Verb != effect.Unknown {
		if w.reach |= said[0].Verb; len(d.deeds) == 1 && opensWithVerb(&d.deeds[0]) {
			meant = []string{said[0].Via}
		}
	}
	for i := range d.deeds {
		one := &d.deeds[i]
		u := w.duty(one, g.Level)
		u.grant, u.acts, u.appends = index, append(u.acts, meant...), strings.Contains(text, " append ")
		w.named = append(w.named, u.own...)
		for _, t := range one.acts {
			if t.changes() && !t.act.is(light) {
				w.named = append(w.named, root(t.stem)) // who may cancel may look at the cancellations
			}
		}
		if things := one.telling(); g.Level == effect.Read && len(things) > 0 {
			w.viewed = append(w.viewed, root(things[len(things)-1].stem))
		}
		if !slices.ContainsFunc(u.acts, func(act string) bool { return w.actNamed(act).verb != effect.Read }) {
			continue
		}
		if w.changed = append(w.changed, u.own...); plain && !one.has(only) {
			w.duties = append(w.duties, u)
		}
	}
}

func (l *lexicon) duty(d *deed, level effect.Verb) (u duty) {
	for _, act := range l.grantedActs(d, level) {
		u.acts = append(u.acts, act.name)
	}
	u.own = l.vocabulary(d.telling())
	for _, t := range d.things {
		if wordlist.Has("description title name list priority category timeline", t.stem) {
			u.own = append(u.own, root(t.stem))
		}
	}
	for _, t := range d.acts {
		if t.implies.name != "" && t.changes() && t.implies.name != "#alert" && t.act.name != "test" && (t.act.verb&grave == 0 || len(u.own) == 0) {
			u.own = append(u.own, root(t.stem), t.implies.name)
		}
	}
	says := func(tokens []*token, stems string) bool {
		return slices.ContainsFunc(tokens, func(t *token) bool { return wordlist.Has(stems, t.stem) })
	}
	u.kin, u.party = l.neighbours(u.own), d.has(party)
	u.topical = slices.ContainsFunc(d.telling(), func(t *token) bool { return !t.topic.is(party) })
	u.books, u.records = says(d.acts, "book"), says(d.acts, recording)
	u.status, u.diary = says(d.things, "status"), says(d.things, "log diary journal logbook note")
	return u
}

// opensWithVerb tells "Post announcements" from "Order tracking".
func opensWithVerb(d *deed) bool {
	return len(d.acts) > 0 && d.acts[0].start == 0 && !d.acts[0].isNoun() || len(d.things) > 0 && d.things[0].stem == "post" && d.things[0].form == base ||
		len(d.acts) > 0 && wordlist.Has("post request", d.acts[0].stem)
}

func (w *Work) isDuty(name string) bool {
	return slices.ContainsFunc(w.duties, func(u duty) bool { return slices.Contains(u.own, name) })
}

func (d *description) bounded() bool {
	return d.hedged || d.over != nil || d.upTo != nil || d.figure != nil
}

func (w *Work) addDenial(d *deed) {
	things := d.telling()
	if slices.ContainsFunc(things, func(t *token) bool { return t.topic.name == "#offer" || t.stem == "decision" }) {
		w.verdicts = append(w.verdicts, "approve", "reject", "employ")
	}
	if len(d.acts) > 0 && wordlist.Has("approve reject cancel sign pay refund employ revoke grant", d.acts[0].act.name) {
		w.verdicts = append(w.verdicts, d.acts[0].act.name)
	}
	if (d.marks&effect.Private != 0 || d.has(personal|person)) && (len(d.acts) == 0 || d.acts[0].act.verb == effect.Read) {
		// What is kept of the staff is no reason to be shy of customers.
		w.shy = w.shy || !slices.ContainsFunc(things, func(t *token) bool { return t.topic.name == "#employee" })
	}
	// What may not be deleted, sent or bought may still be read and noted, and those deeds need a grant that names them.
	if len(d.acts) > 0 && d.acts[0].act.verb&grave != 0 {
		for _, t := range things {
			for word := range strings.SplitSeq(t.stem, "_") {
				if !t.topic.is(party) && d.acts[0].act.verb != effect.Delete && !w.isDuty(root(word)) {
					w.withheld = append(w.withheld, root(word))
				}
			}
		}
		return
	}
	for _, t := range things {
		if t.topic.is(party) && (len(things) > 1 || len(d.acts) > 0) || t.topic.is(paper) && d.has(sealed) {
			continue
		}
		for _, name := range []string{root(t.stem), t.topic.name} {
			switch {
			case name == "" || t.topic.is(paper) && name[0] == '#':
			case len(d.acts) > 0 && d.acts[0].act.verb != effect.Read || slices.Contains(w.named, name):
				if (t == things[len(things)-1] || !slices.Contains(w.named, name)) && !w.isDuty(name) {
					w.fixed = append(w.fixed, name)
				}
			default:
				w.barred = append(w.barred, name)
			}
		}
	}
	// "Set room rates" ends in a word that says little elsewhere.
	if n := len(d.things); n > 0 && !d.things[n-1].topic.is(data) && len(d.acts) > 0 && !slices.Contains(things, d.things[n-1]) {
		w.fixed = append(w.fixed, root(d.things[n-1].stem))
	}
}
