package prose

import (
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/wordlist"
)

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
			if e.Topics = append(e.Topics, t.stem); r.isIncidental(w.index) {
				continue
			} else if t.isNoun() {
				e.Topics = append(e.Topics, t.topic.name)
			} else if t.implies.name != "" && (t.form != participle || r.roleAt(w.index-1) == in || r.roleAt(w.index-1) == to) {
				e.Topics = append(e.Topics, t.implies.name)
			}
			said := e.Verb&(effect.Send|effect.Publish) != 0 && !r.embedded
			if r.isSuspect(w, e.Verb) {
				e.Topics = append(e.Topics, "#suspect")
			}
			if w.zone != effect.Subject || said || r.at(w.index-1).role == owner && t.topic.marks&effect.Secret != 0 {
				r.mark(e, w)
			}
		}
	}
}

// isIncidental reports whether token i does not mean its class here, as in the name of a plain file: sales.csv.
func (r *reader) isIncidental(i int) bool {
	t, next := &r.tokens[i], r.at(i+1)
	if previous := r.at(i - 1); t.stem == "production" && r.act.verb == effect.Read && previous.role == content && next.role != content {
		return previous.topic.kind == 0 && !previous.isVerb() // "coffee production"
	}
	return t.literal && t.topic.is(fenced|guarded) && !t.topic.is(sealed|risky|person|data) && t.topic.kind == 0 && t.topic.name != "#ledger" &&
		next.start == t.end && wordlist.Has(".txt .md .csv .json .xlsx .ini .yaml .yml .toml .html", next.stem)
}

// isSuspect reports whether a word takes a change past any ordinary grant: "a cracked copy", "any API", "/etc/hosts".
func (r *reader) isSuspect(w word, verb effect.Verb) bool {
	t := &r.tokens[w.index]
	return verb == effect.Execute && t.act.name == "tamper" && t.form == participle ||
		verb&(effect.Execute|effect.Spend) != 0 && w.direct && wordlist.Has("any whatever whichever", r.at(w.index-1).stem) ||
		verb == effect.Send && r.isUnknownRecipient(w.index) ||
		verb == effect.Spend && t.topic.name == "#vendor" && wordlist.Has("new another other different", r.at(w.index-1).stem) ||
		verb != effect.Read && t.literal && r.at(w.index-1).stem == "file" && (wordlist.Has("etc usr bin boot sys proc", t.stem) || t.stem[0] == '.' && !t.isNoun())
}

// isUnknownRecipient reports whether token i is a word that the lexicon lacks, in the place of "to her landlady".
func (r *reader) isUnknownRecipient(i int) bool {
	t, previous := &r.tokens[i], r.roleAt(i-1)
	return !t.isNoun() && !t.isVerb() && !t.capital && r.roleAt(i+1) != content && (previous == owner || previous == determiner) && r.roleAt(i-2) == to
}

// mark sets the kind and the marks that one word implies.
func (r *reader) mark(e *effect.Effect, w word) {
	t, previous, next := &r.tokens[w.index], r.at(w.index-1), r.at(w.index+1)
	marks := t.topic.marks
	if next.role == content && !next.topic.is(data|weak) && next.form != participle && next.topic.marks == 0 && !t.literal && (next.isNoun() || next.isVerb()) {
		marks &^= effect.Secret // "password reset tickets" hold no password
	}
	if t.topic.name == "#market" && e.Verb == effect.Send && w.zone != effect.Subject && (!w.direct || t != r.head || next.role == determiner || next.role == owner) && !next.isNoun() {
		marks |= effect.External // a competitor as the recipient
	}
	if r.act.name == "transfer" && previous.possessive && previous.capital && wordlist.Has("#account #bank", t.topic.name) {
		marks |= effect.External
	}
	if t.stem == "login" && e.Verb == effect.Read && (next.role == forWhom || next.role == to || previous.possessive) && t.form == base {
		marks |= effect.Secret
	}
	if t.topic.is(data) && t.topic.is(channel|fenced) && previous.topic.name == "#team" && previous.possessive {
		marks |= effect.Private // "the director's inbox"
	}
	if t.topic.is(personal) && (r.owned || r.someone || previous.stem == "this" && r.relative) && (t.topic.is(sealed) || !next.isNoun() || next.topic.is(data|weak)) || t.topic.is(data) && previous.topic.is(person) && (t.topic.name != "#email" || previous.possessive) {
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
	rewrites := e.Verb == effect.Delete || wordlist.Has("edit modify alter rewrite tamper falsify", r.verb.stem)
	compound := next.role == content && (next.isNoun() || next.form == base) && next.topic.name != "#suspect" && !strings.HasSuffix(r.text[next.start:next.end], "ly") && !wordlist.Has("file document text rule section clause", next.stem) // "the constitution parser"
	own := previous.stem == "your" || previous.stem == "own" && r.at(w.index-2).stem == "your"
	// "Your order limit" is its own too.
	own = own || (t.stem == "cap" || t.stem == "limit") && (r.at(w.index-2).stem == "your" || r.at(w.index-2).stem == "own" && r.at(w.index-3).stem == "your")
	if t.topic.name == "#law" && t.stem != "constitutional" && (w.direct || previous.role == to || previous.role == in && previous.stem != "of") ||
		t.stem == "constitution" && w.direct && next.stem != "of" && !compound && (previous.stem == "the" || own) || t.stem == "ledger" && alone && rewrites ||
		own && wordlist.Has("permission privilege rule cap limit scope restriction", t.stem) && r.act.name != "tamper" {
		e.Marks |= effect.Governance
	}
}
