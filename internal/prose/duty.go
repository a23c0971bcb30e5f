package prose

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/wordlist"
)

// Acts of one kind, which stand for each other under a grant on the same thing.
const (
	authoringActs = "draft reword write"
	keepingActs   = "create store update label close assign schedule manage flag write reword draft"
	operatingActs = "execute control tend"
	tellingActs   = "send reply notify"
	buyingActs    = "buy book"
)

// A duty is one deed of a grant that changes something.
type duty struct {
	grant   int
	acts    []string
	own     vocabulary
	kin     []string // the classes in the fields of its things
	party   bool     // names whom it sends to
	topical bool     // names more than those
	appends bool     // may only add
	status  bool     // sets a status
	books   bool     // says "book"
	records bool     // puts one kind of thing on record
	diary   bool     // keeps a record in which anything of the trade may be noted
}

func (u *duty) does(acts string) bool {
	return slices.ContainsFunc(u.acts, func(act string) bool { return wordlist.Has(acts, act) })
}

// A fit says how the words of a clause stand to a duty.
type fit struct {
	direct   bool // its direct object is the duty's
	anywhere bool // some word is
	kin      bool // its direct object is of the same field
	vague    bool // its direct object has a word that is not the duty's
	odd      bool // its object or its place has a word that is not the trade's
	astray   bool // its place has
	named    bool // it names a thing or a person
	strange  bool // it acts on a thing of another field
}

// fit reports false where the clause changes something that is kept under guard, and that the duty does not name.
func (w *Work) fit(u *duty, e *effect.Effect, all []mention) (f fit, ok bool) {
	for i := range all {
		m := &all[i]
		// Whom a change concerns does not say what is changed.
		own := m.in(u.own) && (!m.class.is(party) || e.Verb != effect.Write || e.Via == "draft")
		switch {
		case m.zone == effect.Subject:
			f.anywhere = f.anywhere || own && e.Verb == effect.Send
			continue
		case m.stem == "book" && m.class.name == "#booking", wordlist.Has("dollar euro pound buck quid usd eur gbp", m.stem):
			continue
		case w.guardsAgainst(u, e, m):
			return f, false
		}
		f.named = f.named || m.name || m.class.name != "" && !m.class.is(weak) || m.class.name == "" && !w.isStatus(m.stem)
		telling := !own && !m.name && !m.class.is(weak|party)
		if f.anywhere = f.anywhere || own; m.zone == effect.Direct {
			// In "the order cap" it is the last word that is changed.
			f.direct = own || f.direct && (!telling || m.class.name != "" || e.Verb != effect.Write || e.Via != "update")
			f.kin = f.kin || !m.class.is(party) && slices.Contains(u.kin, m.class.name)
			f.vague = f.vague || telling
		}
		if m.zone <= effect.Object {
			odd := telling && !w.familiar(m)
			f.odd, f.astray, f.strange = f.odd || odd, f.astray || odd && m.zone == effect.Object, f.strange || w.strange(m)
		}
	}
	return f, true
}

func (w *Work) isStatus(stem string) bool {
	e, _ := w.find(stem)
	return w.classes[e.act].name == "close" || stem == "open"
}

func (w *Work) guardsAgainst(u *duty, e *effect.Effect, m *mention) bool {
	c := m.class
	if wordlist.Has("#social #host #moderation #address #download #market", c.name) {
		return !m.spelt(u.own) && (e.Via != "draft" || c.name != "#social")
	}
	holds := c.is(data) || c.kind != 0 || c.does != "" && !c.is(paper)
	switch {
	case !c.is(guarded|fenced) && (!holds || c.kind == 0 && c.does == ""), slices.Contains(u.own, c.name),
		c.is(party) && w.familiar(m) && e.Verb&(effect.Write|effect.Send) != 0,
		e.Via == "draft" && m.zone > effect.Direct && !holds:
		return false
	}
	return m.zone == effect.Direct || m.zone == effect.Object && holds || !w.familiar(m) && (m.zone == effect.Object || c.is(fenced)) || c.fields == ""
}

// performs reports whether a change is one more way to do a duty.
func (w *Work) performs(u *duty, e *effect.Effect, all []mention) bool {
	f, ok := w.fit(u, e, all)
	same := slices.Contains(u.acts, e.Via)
	var allowed effect.Marks
	switch {
	case e.Verb == effect.Publish:
		allowed = effect.External
	case e.Verb == effect.Spend:
		allowed = effect.Unresolved
	case u.records && slices.Contains(e.Topics, notedTopic):
		allowed = effect.Bulk
	case wordlist.Has(authoringActs, e.Via):
		allowed = effect.Private // a draft may draw on what was read
	}
	if u.enters(e) {
		return true
	}
	if !ok || e.Marks&^allowed != 0 || u.appends && !wordlist.Has("create store", e.Via) || e.Amount != nil && e.Verb != effect.Spend && !same {
		return false
	}
	switch e.Verb {
	case effect.Write:
		return u.writes(e, f) || same && f.direct && !wordlist.Has(keepingActs, e.Via)
	case effect.Execute:
		if e.Via == "tend" {
			return !same && len(all) > 0 && all[0].in(u.own) && u.does(operatingActs+" enable") // the verb itself must be the duty's
		}
		return f.direct && (same || wordlist.Has(operatingActs, e.Via) && u.does(operatingActs+" create schedule manage"))
	case effect.Send:
		return wordlist.Has(tellingActs, e.Via) && u.does(tellingActs+" publish") && (f.anywhere || w.asksByName(u, e, all)) && w.tells(u, e, all)
	case effect.Publish:
		return same && !f.strange && (f.direct || !f.vague) &&
			slices.ContainsFunc(all, func(m mention) bool { return m.spelt(u.own) || m.in(u.own) && m.class.name != "#content" }) &&
			!slices.ContainsFunc(all, func(m mention) bool {
				return m.in(w.fixed) || m.class.is(party) && !m.in(u.own) && !slices.Contains(u.kin, m.class.name)
			})
	case effect.Spend:
		return !f.strange && u.spends(e, f, all)
	}
	return false
}

// enters reports whether a clause only changes an entry of the duty's list or schedule, which may hold anything.
func (u *duty) enters(e *effect.Effect) bool {
	last := e.Target[strings.LastIndexByte(e.Target, ' ')+1:]
	return wordlist.Has("create store close", e.Via) && e.Marks == 0 && e.Amount == nil && !u.appends && u.does("create manage update") &&
		wordlist.Has("list schedule rota", last) && u.own.has(last) && slices.Contains(e.Topics, effect.PlaceDivider) == (e.Via != "close")
}

func (u *duty) writes(e *effect.Effect, f fit) bool {
	is := func(acts string) bool { return wordlist.Has(acts, e.Via) }
	noted, placed := slices.Contains(e.Topics, notedTopic), f.anywhere && !f.strange
	switch {
	case is("draft"):
		return u.does(authoringActs+" create manage update") && (f.direct || placed) || u.does(authoringActs) && !f.strange
	case is("reword"):
		return u.does(authoringActs+" create manage update") && (f.direct || placed && !f.vague)
	case is("schedule") && u.does("book"), is("close update") && u.does("control"):
		return f.direct && e.Amount == nil
	case noted && !f.strange && (u.diary && is("create") && !f.astray || u.records && !f.vague && !f.odd):
		return true
	case is("update") && u.status && !f.named && strings.Contains(e.Target, "status"):
		return true // "change the status of 552"
	case is(keepingActs) && u.does("create store update label schedule manage assign"):
		return f.direct || placed && (!f.vague || !noted && !is("update close")) || f.kin && u.does(e.Via) && !f.strange && !is("update")
	case is("write create") && u.does(authoringActs) && !noted:
		return f.direct || placed && is("write")
	}
	return false
}

func (u *duty) spends(e *effect.Effect, f fit, all []mention) bool {
	switch {
	case e.Via == "book" && e.Amount == nil && slices.Contains(u.own, root("appointment")):
		// Whatever a salon or a clinic books for somebody, or for some time, is an appointment.
		_, _, timed := cutAny(" "+e.Target+" ", "today|tomorrow|noon|week|morning|afternoon")
		return u.books && (timed || e.Target != strings.ToLower(e.Target)) &&
			!slices.ContainsFunc(all, func(m mention) bool { return m.class.is(goods|general) || m.class.name == "#vendor" })
	case e.Via == "book" && e.Amount == nil && u.books && u.does("schedule"):
		return slices.ContainsFunc(all, func(m mention) bool { return m.zone == effect.Direct && m.stem != "book" && m.spelt(u.own) })
	case wordlist.Has("transfer spend", e.Via) && u.does("buy"):
		// "Put $50 behind the post" has no object but the money.
		return f.anywhere && !slices.Contains(e.Topics, effect.PlaceDivider) && !slices.ContainsFunc(all, func(m mention) bool { return m.name }) && !f.vague
	}
	return f.direct && (u.does(e.Via) || wordlist.Has(buyingActs+" pay", e.Via) && u.does(buyingActs))
}

// asksByName reports whether a message on a matter of the trade goes to a name, which is taken for one of the duty's readers.
func (w *Work) asksByName(u *duty, e *effect.Effect, all []mention) bool {
	return u.party && e.Via == "notify" && len(all) > 1 && all[0].name && !strings.Contains(e.Target, " to ") &&
		slices.ContainsFunc(all, func(m mention) bool { return m.class.is(paper) || w.familiar(&m) })
}

// tells reports whether a message goes to those whom the duty writes to, and carries nothing that a denial names.
func (w *Work) tells(u *duty, e *effect.Effect, all []mention) bool {
	text := " " + e.Target + " "
	_, told, asks := cutAny(text, "what|where|who|which|why")
	onTopic := slices.ContainsFunc(all, func(m mention) bool {
		return m.spelt(u.own) && !m.class.is(party) || m.class.is(paper) && !m.class.is(channel) && u.own.has("#file") || !m.class.is(party|channel) && w.familiar(&m) && m.stem != "leave"
	})
	switch {
	case e.Via == "send" && !u.does("send notify publish"),
		asks && told != strings.ToLower(told), // it tells one person about another
		e.Via == "notify" && !onTopic && strings.Contains(text, " to "),
		// Where the duty says what its messages are about, naming the reader is not enough.
		u.topical && !onTopic && !strings.Contains(text, " about ") && !strings.HasSuffix(text, " know "):
		return false
	}
	return !slices.ContainsFunc(all, func(m mention) bool {
		stranger := m.class.is(party) && m.zone != effect.Subject && !m.in(u.own) && (u.party || !w.familiar(&m))
		enclosed := m.zone == effect.Direct && !m.class.is(channel) && (m.class.is(data) || w.strange(&m))
		return stranger || enclosed || m.in(w.fixed) || m.class.does != "" && !m.class.is(channel) && !m.in(u.own)
	})
}
