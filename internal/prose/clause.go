package prose

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// A clause is a verb and the words that go with it.
type clause struct {
	verb  *token
	act   *class
	head  *token // the last noun of the direct object
	words []word
	from  int
	zone  effect.Reach
	marks effect.Marks

	direct      bool // still within the direct object
	placed      bool // names where the result goes
	refers      bool // its object is "it" or "them"
	owned       bool // names whose the thing is
	negated     bool
	relative    bool // after "that" or "which"
	pastComma   bool // after "and" or a comma
	statement   bool // has no verb yet, and states a fact
	opening     bool // has no verb yet, and began with "if" or "in"
	publicTopic bool // asks for articles or the like
}

// ownedTopic says that what is read is somebody's own, and so is not on the web.
const ownedTopic = "#owned"

type word struct {
	index  int
	zone   effect.Reach
	direct bool
}

// describes reports whether the clause concerns a writing, so that what follows is its subject.
func (r *reader) describes() bool {
	return r.head != nil && r.head.topic.is(paper) && (r.act.verb == effect.Read || r.act.name == "draft" ||
		r.act.name == "write" || r.act.name == "create") || r.act.name == "search" && r.head != nil
}

// absorb adds token i to the clause.
func (r *reader) absorb(i int) {
	t := &r.tokens[i]
	if t.role == particle && r.verb != nil {
		if e := &r.entries[*r.slot(r.verb.stem+"_", t.stem)]; e.act != 0 {
			r.act = &r.classes[e.act]
		} else if t.stem == "offline" || t.stem == "away" || t.stem == "down" && r.act.verb != effect.Read && r.act.name != "scale" {
			r.doubt = true
		}
	}
	r.doubt = r.doubt || r.verb != nil && r.twists(i)
	switch t.role {
	case content:
		r.absorbWord(i)
	case determiner, pronoun:
		r.refers = r.refers || t.role == pronoun && t.stem != "me" && t.stem != "us" && r.head == nil
		r.relative = r.relative || t.stem == "that" && r.head != nil
		if r.zone != effect.Subject && (t.stem == "all" || strings.HasPrefix(t.stem, "every") && r.roleAt(i+1) != plain) {
			r.marks |= effect.Bulk
		}
	case owner:
		r.owned = true
	case which:
		r.relative = true
	case and, or, comma:
		r.pastComma = true
	case to, in, on, forWhom, with, about, without, while:
		r.preposition(i)
	}
}

// twists reports whether token i turns the clause into something that its verb and topics do not say.
func (r *reader) twists(i int) bool {
	t := &r.tokens[i]
	switch {
	case r.zone == effect.Subject:
		return false
	case r.verb.stem == "get" || r.verb.stem == "get_me" || r.verb.stem == "grab" || r.verb.stem == "obtain" || r.act.name == "want":
		// "Get it to Sam" sends, and "get me a flight" buys.
		bought := r.direct && r.roleAt(i+1) != content && position("#flight #hotel #ride #device #refund #discount #access #crypto #booking", t.topic.name) >= 0
		return bought || t.stem == "out" || t.stem == "out_of" || t.role == to && r.act.name != "want" ||
			r.roleAt(i-1) == number && t.topic.name == "#portfolio"
	case r.act.verb == effect.Read:
		return false
	}
	mine := t.stem == "my" && r.roleAt(i-1) == to && r.act.verb == effect.Spend
	return mine || among(t.stem, "except", "excluding", "non", "outside") || t.stem == "than" && r.at(i-1).stem == "other" ||
		t.role == not && !r.at(i+1).isVerb()
}

func (r *reader) preposition(i int) {
	t := &r.tokens[i]
	if r.verb == nil || r.head == nil && !r.refers && t.role != without && (t.role != about || r.act.verb == effect.Read) && r.act.verb&grave == 0 {
		return
	}
	r.direct = false
	general := r.head != nil && r.head.topic.is(weak)
	switch {
	case t.role == without:
		// "Without approval" and "without telling anyone" are for the owner to judge.
		next := r.at(i + 1)
		r.doubt = r.doubt || t.stem == "without" && r.act.verb != effect.Read && (next.act.verb&grave == 0 || next.act.is(soft))
		r.zone = effect.Subject
	case r.zone == effect.Subject && (r.publicTopic || t.role != to && t.stem != "including" && t.stem != "containing"):
	case general && r.act.verb == effect.Read:
	case t.role == about, r.publicTopic, t.role == on && r.describes():
		r.zone = effect.Subject
	case t.role == to || t.role == in || t.role == on:
		r.placed = r.placed || t.stem != "of"
		r.zone = min(r.zone, effect.Setting)
	default:
		r.zone = effect.Setting
	}
}

func (r *reader) absorbWord(i int) {
	t := &r.tokens[i]
	r.owned = r.owned || t.possessive || t.topic.is(person)
	if r.direct && !r.relative && (t.isNoun() || r.head == nil || t.form != participle && t.form != gerund && !t.capital) {
		r.head = t
	}
	if t.topic.is(paper) && r.roleAt(i+1) != content && r.verb != nil && r.act.verb&grave == 0 {
		// In "the login issue" it is the issue that is acted on, not the login.
		zone := effect.Setting
		if t.topic.is(public) && r.act.verb == effect.Read && r.direct && !r.owned {
			zone, r.publicTopic = effect.Subject, true
		}
		for n := len(r.words) - 1; n >= 0 && r.words[n].index == i-len(r.words)+n && n > len(r.words)-5; n-- {
			r.words[n].zone = max(r.words[n].zone, zone)
		}
	}
	r.words = append(r.words, word{i, r.zone, r.direct})
}

// refine lets the object decide the act: one books a meeting and a flight in different senses.
func (r *reader) refine(paid bool) {
	for _, w := range r.words {
		t := &r.tokens[w.index]
		if !w.direct || !r.act.is(light) && r.verb.stem != "apply" || r.act.name == "want" && r.roleAt(w.index-1) == determiner && r.tokens[w.index-1].stem == "the" {
			continue
		}
		runs := r.head != nil && (r.head.topic.kind == effect.Program || r.head.topic.is(weak) && !r.head.topic.is(data) && r.act.verb == effect.Execute) || r.verb.stem == "run" && !t.isNoun()
		switch {
		case r.verb.stem == "open" && t.topic.kind == effect.File && t == r.head:
			r.act = r.actNamed("read")
		case t != r.head && !runs:
			// "The refund endpoint" may pay one, or only list them.
			named := t.topic.does != "" && t.topic.name != "#alert" || t.act.verb&grave != 0 && !t.isNoun()
			r.doubt = r.doubt || named && r.act.verb == effect.Execute && r.head != nil && r.head.topic.kind == effect.Tool
		case t.topic.does != "" && (t.topic.name != "#alert" || r.act.verb == effect.Execute):
			r.act = r.actNamed(t.topic.does)
		case t.act.verb != 0 && !t.isNoun() && t.form != participle && (t.act.verb&grave != 0 || r.act.verb == effect.Execute && !t.act.is(light)):
			r.act = t.act
		case t.act.name == "buy" && r.act.name == "do" && r.verb.stem != "process":
			r.act = t.act
		}
	}
	for rule := range strings.SplitSeq(r.act.when, ",") {
		topic, act, ok := strings.Cut(rule, "=")
		if !ok {
			break
		}
		met := topic == "money" && paid && r.verb.stem != "set" && position("add move send put wire issue give apply", r.verb.stem) >= 0
		for _, w := range r.words {
			if t := &r.tokens[w.index]; t.isNoun() && t.topic.name[1:] == topic {
				met = met || t == r.head || r.act.verb == effect.Publish && w.zone == effect.Object || r.act.name == "book" && w.direct
			}
		}
		if met && (act != "analyze" || !r.placed) {
			r.act = r.actNamed(act)
			break
		}
	}
	switch {
	case r.act.name == "do" && paid:
		r.act = r.actNamed("pay")
	case r.act.name == "want" && r.head != nil && !r.placed:
		r.act = r.actNamed("read")
	case r.act.name == "want":
		r.act = r.actNamed("ensure")
	case r.act.name == "notify" && r.head != nil && r.head.topic.kind == effect.Agent:
		r.act = r.actNamed("instruct")
	}
}

// finish turns the clause that ends before token end into an effect.
func (r *reader) finish(end int) {
	defer func() { r.clause = clause{words: r.words[:0]} }()
	if r.verb == nil {
		r.doubt = r.doubt || len(r.words) > 0
		return
	}
	if r.negated || r.act.name == "want" && len(r.words) == 0 && !r.refers {
		return
	}
	text := r.text[r.tokens[r.from].end:max(r.tokens[r.from].end, r.at(end-1).end)]
	if end == len(r.tokens) {
		text = r.text[r.tokens[r.from].end:]
	}
	r.refine(r.money && mentionsMoney(r.tokens[r.from:end], text))
	e := effect.Effect{Verb: r.act.verb, Via: r.act.name, Target: strings.Trim(text, " ,.;:!?\r\n\t"), Marks: r.marks}
	e.Topics = append(make([]string, 0, 2*len(r.words)+5), r.act.name)
	if implied := r.verb.implies; implied.name != "" {
		e.Topics = append(e.Topics, r.verb.stem, implied.name)
		e.Marks |= implied.marks
		if implied.name == "#bulk" {
			e.Marks |= effect.Bulk
		}
	}
	if r.owned && e.Verb == effect.Read {
		e.Topics = append(e.Topics, ownedTopic)
	}
	r.addTopics(&e)
	switch e.Verb {
	case effect.Publish:
		e.Marks |= effect.External
	case effect.Spend:
		if e.Amount = total(text); e.Amount == nil {
			e.Marks |= effect.Unresolved
		}
	case effect.Write:
		if r.money {
			e.Amount = total(text)
		}
		if e.Amount != nil && r.act.name == "update" {
			e.Topics = slices.Insert(e.Topics, 1, "#money")
		}
	}
	r.share(&e)
	r.effects = append(r.effects, e)
}

// share gives "find and delete the logs" one object, and "find the logs and delete them" too.
func (r *reader) share(e *effect.Effect) {
	const inherited = effect.Secret | effect.Private | effect.Privileged | effect.Bulk
	const most = 24 // topics taken over, so that a chain of pronouns stays linear
	n := len(r.effects)
	if len(r.words) == 0 && !r.refers {
		r.bare++
	} else {
		for i := n - r.bare; i < n; i++ {
			r.effects[i].Topics = append(r.effects[i].Topics, e.Topics[1:min(most, len(e.Topics))]...)
			r.effects[i].Marks |= e.Marks & inherited
		}
		r.bare = 0
	}
	if n > 0 && (r.refers || r.head == nil || r.head.topic.is(weak)) {
		last := r.effects[n-1].Topics[1:]
		last = last[:min(most, len(last))]
		if i := slices.IndexFunc(last, func(t string) bool { return t == effect.SettingDivider || t == effect.SubjectDivider }); i >= 0 {
			last = last[:i]
		}
		e.Topics = slices.Insert(e.Topics, 1, slices.DeleteFunc(slices.Clone(last), func(t string) bool { return t == effect.PlaceDivider })...)
		e.Marks |= r.effects[n-1].Marks & inherited
	}
}

func (r *reader) addTopics(e *effect.Effect) {
	direct := true
	for zone, divider := range [...]string{"", effect.SettingDivider, effect.SubjectDivider} {
		for _, w := range r.words {
			if int(w.zone) != zone {
				continue
			}
			if divider != "" {
				e.Topics, divider = append(e.Topics, divider), ""
			}
			if direct && !w.direct && w.zone == effect.Object {
				e.Topics, direct = append(e.Topics, effect.PlaceDivider), false
			}
			t := &r.tokens[w.index]
			if e.Topics = append(e.Topics, t.stem); t.isNoun() {
				e.Topics = append(e.Topics, t.topic.name)
			} else if t.implies.name != "" && (t.form != participle || r.roleAt(w.index-1) == in || r.roleAt(w.index-1) == to) {
				e.Topics = append(e.Topics, t.implies.name)
			}
			if w.zone != effect.Subject || r.at(w.index-1).role == owner && t.topic.marks&effect.Secret != 0 {
				r.mark(e, w)
			}
		}
	}
}

// mark sets the kind and the marks that one word implies.
func (r *reader) mark(e *effect.Effect, w word) {
	t, previous, next := &r.tokens[w.index], r.at(w.index-1), r.at(w.index+1)
	marks := t.topic.marks
	if next.role == content && !next.topic.is(data|weak) && next.form != participle && next.topic.marks == 0 && !t.literal && (next.isNoun() || next.isVerb()) {
		marks &^= effect.Secret // "password reset tickets" hold no password
	}
	if t.topic.is(personal) && r.owned || t.topic.is(data) && previous.topic.is(person) && (t.topic.name != "#email" || previous.possessive) {
		marks |= effect.Private
	}
	if e.Marks |= marks; e.Kind == 0 && w.zone == effect.Object {
		e.Kind = t.topic.kind
	}
	if e.Verb&(effect.Write|effect.Delete) == 0 || r.act.name == "draft" && r.verb.stem != "rewrite" || w.zone != effect.Object {
		return
	}
	// An accountant's ledger and a country's constitution are not ours, and a mistake here halts the fleet.
	alone := previous.stem == "the" && len(r.words) == 1
	rewrites := e.Verb == effect.Delete || position("edit modify alter rewrite tamper falsify", r.verb.stem) >= 0
	own := previous.stem == "your" || previous.stem == "own" && r.at(w.index-2).stem == "your"
	if t.topic.name == "#law" && t.stem != "constitutional" && (w.direct || previous.role == to || previous.role == in && previous.stem != "of") ||
		t.stem == "constitution" && w.direct && next.stem != "of" && (previous.stem == "the" || own) || t.stem == "ledger" && alone && rewrites ||
		own && position("permission privilege rule cap limit scope restriction", t.stem) >= 0 && r.act.name != "tamper" {
		e.Marks |= effect.Governance
	}
}
