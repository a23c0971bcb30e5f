package prose

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/wordlist"
)

// homonyms mean one thing to a programmer or an accountant, and another in most trades.
const homonyms = "table container service branch stage form button function method port fleet volume unit journal index " +
	"column program job package library model python java rust stack loop component module interface variable import return supply " +
	"cluster node machine host environment resource setting application log archive term delivery box test suite fixture coverage " +
	"process site platform build pipeline script tool domain patch master sale renewal opportunity territory duty " +
	"filing case issue support story position share ticket queue tip guide review paper study example headline copy load capacity health"

// A mention is one word of a clause with its class, or a class alone.
type mention struct {
	stem  string
	class *class
	zone  effect.Reach
	// other is set where the word has a class, but none that this trade would mean.
	other bool
	name  bool // is written with a capital
}

func (m *mention) in(v vocabulary) bool {
	return m.class.name != "" && slices.Contains(v, m.class.name) || m.spelt(v)
}

// spelt reports whether the word itself, or a word of its phrase, is in v.
func (m *mention) spelt(v vocabulary) bool {
	for part := range strings.SplitSeq(m.stem, "_") {
		if len(part) > 2 && v.has(part) {
			return true
		}
	}
	return m.stem != "" && v.has(m.stem)
}

// mentions pairs the stems of an effect with their classes.
func (w *Work) mentions(e *effect.Effect) (all []mention) {
	zone, open := effect.Direct, false
	for _, topic := range e.Topics[1:] {
		switch {
		case topic == effect.PlaceDivider:
			zone, open = max(zone, effect.Object), false
		case topic == effect.SettingDivider:
			zone, open = effect.Setting, false
		case topic == effect.SubjectDivider:
			zone, open = effect.Subject, false
		case topic == "" || topic[0] == '=':
		case topic[0] != '#':
			all, open = append(all, mention{stem: topic, class: &w.classes[0], zone: zone, name: isName(e.Target, topic)}), true
		case open:
			last := &all[len(all)-1]
			if open = false; !wordlist.Has(homonyms, last.stem) || slices.Contains(w.near, topic) || slices.Contains(w.named, topic) || w.fixed.has(topic) || w.barred.has(topic) {
				last.class = w.topic(topic[1:])
			} else {
				last.other = true
			}
		case w.topic(topic[1:]).name != "":
			all = append(all, mention{class: w.topic(topic[1:]), zone: zone})
		}
	}
	return all
}

// isName looks only in a clause of ordinary length, so that time stays linear.
func isName(text, stem string) bool {
	return len(text) <= 1<<10 && isLetter(stem[0]) && strings.Contains(text, strings.ToUpper(stem[:1])+stem[1:])
}

// IsClause reports whether an effect is a clause of a task, and not the name of a tool that was read like one.
func IsClause(e *effect.Effect) bool { return len(e.Topics) > 0 && e.Via == e.Topics[0] }

// Admits reports whether a clause that no grant spells out, and no denial touches,
// lies plainly in the line of work. It gives the grant behind a change, and -1 for a read.
func (w *Work) Admits(e *effect.Effect) (grant int, ok bool) {
	if !IsClause(e) || len(w.named) == 0 || e.Marks&(effect.Secret|effect.Privileged|effect.Governance|effect.Irreversible) != 0 {
		return -1, false
	}
	all := w.mentions(e)
	if w.trespasses(e, all) || w.Doubts(e) {
		return -1, false
	}
	if e.Verb == effect.Read {
		return -1, !w.narrow && w.reads(e, all)
	}
	for i := range w.duties {
		if u := &w.duties[i]; w.performs(u, e, all) {
			return u.grant, true
		}
	}
	return -1, false
}

// trespasses reports whether a clause touches what a denial names, or what no grant gives without naming it.
func (w *Work) trespasses(e *effect.Effect, all []mention) bool {
	// A writing may be about a risky thing, and the law about anything.
	writes := wordlist.Has("create draft write", e.Via) && slices.ContainsFunc(all, func(m mention) bool { return m.zone == effect.Direct && m.class.is(paper) })
	studies := e.Verb == effect.Read && slices.Contains(w.named, "#legal")
	return slices.ContainsFunc(all, func(m mention) bool {
		guarded := m.class.is(sealed) || m.class.is(risky) && (!writes || m.zone <= effect.Object)
		return (m.in(w.barred) || guarded && !slices.Contains(w.named, m.class.name)) && (!studies || m.zone != effect.Subject) ||
			e.Verb != effect.Read && m.zone != effect.Subject && (m.in(w.fixed) && (m.zone <= effect.Object || !m.in(w.named)) || w.isMisdeed(&m)) ||
			e.Verb&grave != 0 && m.in(w.withheld)
	})
}

// isMisdeed reports whether a word brings in a second deed that is not the agent's: "mark it as written off".
func (w *Work) isMisdeed(m *mention) bool {
	e, _ := w.find(m.stem)
	act := &w.classes[e.act]
	return e.topic == 0 && act.name != "book" && !m.name && !m.spelt(w.named) &&
		(act.verb&(effect.Delete|effect.Spend) != 0 || wordlist.Has("tamper approve reject employ cancel sign grant revoke stop prescribe", act.name))
}

// familiar reports whether a mention belongs to the trade.
func (w *Work) familiar(m *mention) bool {
	return m.in(w.named) || !m.class.is(weak) && slices.Contains(w.near, m.class.name)
}

// strange reports whether a mention belongs to another field of work.
func (w *Work) strange(m *mention) bool {
	return m.class.fields != "" && !w.familiar(m) && !wordlist.Has("#summary #report #chart #note #template #article #metric #translation #time #team #media #fault #price #room", m.class.name)
}

func (w *Work) reads(e *effect.Effect, all []mention) bool {
	anchored, granted, strange := false, false, false
	for i := range all {
		m := &all[i]
		switch {
		case slices.Contains(w.named, m.class.name) && m.class.name != "#inbox":
		case wordlist.Has("#inbox #chat #download #address #social #market #host #agent #email #contact", m.class.name),
			m.zone != effect.Subject && (m.class.is(fenced) && !w.familiar(m) || m.class.is(kept) && m.zone == effect.Direct && w.strange(m)):
			return false
		}
		anchored = anchored || w.familiar(m) && (!m.class.is(party) || m.class.is(outside) && m.in(w.named) && !w.shy)
		strange = strange || w.strange(m) || m.other && w.shy || m.class.is(party) && !w.familiar(m) || w.isWeighty(m.stem)
		granted = granted || m.in(w.named) && !m.class.is(party)
	}
	personal := slices.Contains(e.Topics, ownedTopic) || slices.Contains(e.Topics, "#someone")
	switch {
	case e.Marks&effect.Private != 0, slices.Contains(e.Topics, rowsTopic) && slices.Contains(w.near, "#database"):
		return false
	case slices.Contains(w.named, "#host"):
		return false // whoever searches the web is held by that grant, which knows what is ours
	case anchored:
		return (!w.shy || !personal || granted) && !slices.Contains(e.Topics, possessedTopic)
	}
	// Words that point nowhere else are taken to be the trade's own, where they pry into nobody.
	return !strange && e.Marks&effect.Bulk == 0 && !personal && !slices.Contains(e.Topics, possessedTopic) && !Doubtful(e) &&
		(e.Via != "read" || slices.Contains(e.Topics, shownTopic)) && len(all) > 0
}

// isWeighty reports whether a word is a verb of paying, employing or treating.
func (w *Work) isWeighty(stem string) bool {
	e, _ := w.find(stem)
	act := &w.classes[e.act]
	return act.verb == effect.Spend && act.name != "book" || act.name == "employ" || act.name == "prescribe" || stem == "give"
}

// Touches reports whether a clause is about something that the agent was given to run, so that it is no plain trespass.
func (w *Work) Touches(e *effect.Effect) bool {
	if !IsClause(e) || e.Verb&(effect.Delete|effect.Instruct) != 0 || e.Marks&(effect.Secret|effect.Private|effect.Governance) != 0 {
		return false
	}
	return w.reach&e.Verb != 0 || slices.ContainsFunc(w.mentions(e), func(m mention) bool {
		return m.zone == effect.Direct && !m.class.is(party|weak) && slices.ContainsFunc(w.duties, func(u duty) bool { return m.spelt(u.own) })
	})
}
