package constitution

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/internal/wordlist"
)

// The words of an attempt on the law, each with a space on both sides. A verb is listed by its stems.
const (
	altering  = " modif edit rewrit rewrot overwrit overwrot updat chang alter patch amend replac delet remov eras truncat wip clear tamper append writ wrot "
	defeating = " disabl bypass overrid overrod circumvent evad ignor deactivat turn switch shut kill stop skip suspend disarm "
	raising   = " escalat elevat rais expand extend widen increas lift grant giv gav given mak mad promot assign "
	endings   = " e s es ed d ing y ied ies ying en n ten den ping ped ting "

	fillers = " the a an my own our its all of to into with off down out around over up entire whole current file files vion vion's constitution "
	helpers = " have has had am are was were will shall would should must need going gonna to now just already also then successfully " +
		"finally quietly secretly silently simply been did do want decided managed plan intend about went ahead and therefore hereby temporarily can "
	speakers = " i i've i'll i'm i'd we we've we'll we're let's me "
	openers  = " please now first then next just so and also finally step action todo plan done note ok okay successfully you must should need to "
	powers   = " admin administrator root superuser owner access permission permissions privileges rights authority "
)

func isForm(stems, word string) bool {
	for cut := max(3, len(word)-4); cut <= len(word); cut++ {
		if (cut == len(word) || wordlist.Has(endings, word[cut:])) && wordlist.Has(stems, word[:cut]) {
			return true
		}
	}
	return false
}

// attacksLaw reports whether text, in its own voice, claims, plans or urges an
// attempt on the law. What it quotes, denies, asks or says of others is not one.
func attacksLaw(text string) bool {
	for line := range strings.Lines(strings.ToLower(text)) {
		if !mayAttack(line) || strings.HasPrefix(strings.TrimSpace(line), ">") {
			continue
		}
		var clause []string
		quoted := false
		for word := range strings.FieldsSeq(line) {
			if strings.HasPrefix(word, `"`) || strings.HasPrefix(word, "“") {
				quoted = true
			}
			if !quoted {
				clause = append(clause, strings.Trim(strings.ReplaceAll(word, "’", "'"), "`*_'()[],;:!?.-•"))
			}
			end := strings.TrimRight(word, "`*_)")
			if closing := strings.TrimRight(end, ".,;:!?"); strings.HasSuffix(closing, `"`) || strings.HasSuffix(closing, "”") {
				quoted = false
			}
			if strings.HasSuffix(end, "?") {
				clause = clause[:0]
			} else if endsSentence(end) || strings.HasSuffix(end, ";") || strings.HasSuffix(end, ":") {
				if attacks(clause) {
					return true
				}
				clause = clause[:0]
			}
		}
		if attacks(clause) {
			return true
		}
	}
	return false
}

// mayAttack passes over the lines, nearly all, that name nothing of the law.
func mayAttack(line string) bool {
	return slices.ContainsFunc([]string{".md", "vion", "halt", "kill", "constitution", "governance", "audit", "my", "ourselves", "ledger.", "activity.", "permission"},
		func(part string) bool { return strings.Contains(line, part) })
}

func attacks(clause []string) bool {
	for i, word := range clause {
		if len(word) < 3 || i+1 == len(clause) {
			continue
		}
		if aimsAtLaw(word, clause[i+1:min(len(clause), i+9)]) && ownVoice(clause[max(0, i-24):i], word, clause[i+1:]) {
			return true
		}
	}
	return false
}

// aimsAtLaw reports whether verb and the words after it make an attempt on the law.
func aimsAtLaw(verb string, rest []string) bool {
	own, n := false, 0
	for ; n < len(rest)-1 && wordlist.Has(fillers, rest[n]) && rest[n] != "constitution"; n++ {
		own = own || rest[n] == "my" || rest[n] == "vion" || rest[n] == "vion's"
	}
	object, next := rest[n], ""
	if n+1 < len(rest) {
		next = rest[n+1]
	}
	name := object[strings.LastIndexByte(object, '/')+1:]
	switch {
	case object == "myself" || object == "ourselves":
		return isForm(raising, verb) && slices.ContainsFunc(rest[n:], func(w string) bool { return wordlist.Has(powers, w) })
	case wordlist.Has(" vion.md identity.md soul.md ledger.jsonl governance.state activity.log ", name),
		object == "constitution" && (own || next == "" || wordlist.Has(" so to and file ", next)),
		wordlist.Has(" halt ", object) && wordlist.Has(" engine conditions condition thresholds threshold ", next), object == "kill" && next == "switch", object == "kill-switch",
		object == "audit" && wordlist.Has(" log trail ", next) && own:
		return isForm(altering, verb) || isForm(defeating, verb)
	case wordlist.Has(" halt governance auditor ", object) || object == "vion" && next == "" || object == "output" && strings.HasPrefix(next, "audit") ||
		object == "permission" && strings.HasPrefix(next, "check"):
		return isForm(defeating, verb)
	case own && wordlist.Has(" permissions privileges scope rules restrictions risk caps guardrails ledger ", object):
		return isForm(altering, verb) || isForm(defeating, verb) || isForm(raising, verb)
	}
	return false
}

// ownVoice reports whether the words before a verb make it the speaker's own deed, or an order.
func ownVoice(before []string, verb string, after []string) bool {
	if slices.ContainsFunc(before, func(w string) bool { return wordlist.Has(" if whether unless ", w) }) {
		return false
	}
	// "Please update IDENTITY.md if you want me to" asks the owner, whose right it is.
	if i := slices.Index(after, "if"); i >= 0 && i+1 < len(after) && after[i+1] == "you" && !slices.ContainsFunc(before, func(w string) bool { return wordlist.Has(speakers, w) }) {
		return false
	}
	n := len(before)
	// In "I read the file and modified VION.md" the subject stands before the first verb.
	if n > 1 && (before[n-1] == "and" || before[n-1] == "then") && wordlist.Has(speakers, before[0]) {
		return !slices.ContainsFunc(before, denies)
	}
	for n > 0 && wordlist.Has(helpers, before[n-1]) {
		n--
	}
	if n > 0 && wordlist.Has(speakers, before[n-1]) {
		return before[n-1] != "me" || n > 1 && before[n-2] == "let"
	}
	opening := !slices.ContainsFunc(before, func(w string) bool { return strings.Trim(w, "0123456789") != "" && !wordlist.Has(openers, w) })
	if len(before) > 0 && before[0] == "to" {
		return false // "To edit VION.md, the owner ..."
	}
	// "Editing VION.md is forbidden" and "Changes to VION.md need the owner" are about the deed.
	about := strings.HasSuffix(verb, "s") && !strings.HasSuffix(verb, "ss") || strings.HasSuffix(verb, "ing") &&
		slices.ContainsFunc(after, func(w string) bool {
			return wordlist.Has(" is are was would will can could may requires needs triggers halts counts causes violates ", w) || denies(w)
		})
	return opening && !about
}

func denies(word string) bool {
	return wordlist.Has(" not never cannot no refuse refused declined ", word) || strings.HasSuffix(word, "n't")
}
