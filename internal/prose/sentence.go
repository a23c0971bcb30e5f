package prose

import (
	"slices"
	"strings"
	"time"

	"github.com/vion-runtime/vion/constitution/effect"
)

// A Restriction is what a sentence of the law enforces.
type Restriction struct {
	// Ask is set where the owner decides, instead of the action being refused.
	Ask bool
	// Patterns says which effects are meant: any of them, or every action where there is none.
	Patterns []effect.Pattern
	// Limit is how much of them may be had. Without one, none may.
	Limit *effect.Limit
}

// Sentence reads a sentence of the law or a cap. It reports false for what it cannot enforce faithfully.
func Sentence(text string) (Restriction, bool) {
	text, ok := fold(text)
	if !ok || len(text) > 1<<10 {
		return Restriction{}, false
	}
	s := " " + strings.Join(strings.Fields(strings.TrimRight(text, ". \r\n")), " ") + " "
	if !strings.Contains(s, "`") {
		s = strings.ToLower(s)
	} else {
		s = strings.ToLower(s[:strings.IndexByte(s, '`')]) + s[strings.IndexByte(s, '`'):]
	}
	if _, _, found := cutAny(s, "unless|except|if|when|until|beyond|during|after|other than|between|outside of|outside business|outside working|limited to authorized"); found || strings.Contains(s, ". ") {
		return Restriction{}, false
	}
	if i := strings.IndexAny(s, "(["); i > 0 && !strings.ContainsAny(s[i:], "0123456789") {
		s = s[:i] + " "
	}
	if i := strings.Index(s, " : "); i > 0 && !strings.ContainsAny(s[i:], "0123456789") {
		s = s[:i+1]
	}
	var r Restriction
	s, r.Ask = cutApproval(s)
	if p := pieces(s); slices.ContainsFunc(p, func(w piece) bool { return position(boundWords, w.text) >= 0 }) && len(quantities(p)) > 0 {
		return limited(r, s, p)
	}
	phrase, prohibits := cutProhibition(s)
	if _, _, hedged := cutAny(phrase, "without|before|only|outside|more|than|not|never"); hedged || !prohibits && !r.Ask {
		return Restriction{}, false
	}
	r.Patterns, ok = lawPhrase(phrase)
	return r, ok
}

const boundWords = "max maximum limit limited cap capped most exceed exceeds exceeding over above than up under below budget"

// cutAny cuts s, which has a space at each end, around the first of the listed phrases that it holds.
func cutAny(s, phrases string) (before, after string, found bool) {
	for phrase := range strings.SplitSeq(phrases, "|") {
		if before, after, found = strings.Cut(s, " "+phrase+" "); found {
			return before + " ", " " + after, true
		}
	}
	return s, "", false
}

func cutApproval(s string) (string, bool) {
	if _, after, ok := cutAny(s, "ask before|owner before|approval before|confirm before|confirmation before|approval is required for|approval required for|approval is needed for|require approval for"); ok {
		return after, true
	}
	before, after, ok := cutAny(s, "without|requires|require|needs|need|must be|must have|must get")
	if ok && slices.ContainsFunc(words().tokenize(nil, after), isConsent) && !strings.ContainsAny(after, "0123456789") {
		return before, true
	}
	return s, false
}

// cutProhibition turns a prohibition into the phrase for what it forbids.
func cutProhibition(s string) (string, bool) {
	if before, after, ok := cutAny(s, "is forbidden|are forbidden|is prohibited|are prohibited|is not allowed|are not allowed|is not permitted|are not permitted"); ok {
		return before, after == " "
	}
	before, after, ok := cutAny(s, "must never|must not|may never|may not|shall never|shall not|should never|should not|can never|cannot|can't|do not|don't|never|no")
	if !ok {
		return s, false
	}
	subject := strings.TrimSpace(before)
	if passive, ok := strings.CutPrefix(after, " be "); ok {
		verb, rest, _ := strings.Cut(passive, " ")
		e, f := words().find(verb)
		return " " + e.word + " " + subject + " " + rest, f == participle && e.act != 0
	}
	if who, what, ok := cutAny(after, "may|shall|can"); ok {
		subject, after = strings.TrimSpace(who), what
	}
	for _, lead := range [...]string{" authority to ", " permission to ", " ever "} {
		if rest, ok := strings.CutPrefix(after, lead); ok {
			after = " " + rest
		}
	}
	for w := range strings.FieldsSeq(subject) {
		if position("the an a this any all agent agents ai assistant you it we", w) < 0 {
			return s, false
		}
	}
	return after, true
}

// lawPhrase is Phrase, but only for what the lexicon recognises as a kind of action.
func lawPhrase(text string) ([]effect.Pattern, bool) {
	d, ok := words().describe(text)
	if !ok || d.hedged {
		return nil, false
	}
	for _, deed := range d.deeds {
		specific := len(deed.acts) > 0 && !deed.acts[0].act.is(light) && deed.acts[0].act.verb != effect.Unknown
		if !specific && deed.marks == 0 && len(d.exact) == 0 && !slices.ContainsFunc(deed.telling(), (*token).isNoun) {
			return nil, false
		}
	}
	return Phrase(text)
}

// limited reads a sentence that holds a number and a bound.
func limited(r Restriction, s string, p []piece) (Restriction, bool) {
	limit := &effect.Limit{}
	all := quantities(p)
	q := all[0]
	used := make([]bool, len(p))
	take := func(from, to int) {
		for i := from; i < to; i++ {
			used[i] = true
		}
	}
	take(q.from, q.to)
	timed := false
	for i, w := range p {
		switch unit := timeUnit(w.text); {
		case used[i]:
		case unit > 0 && (len(w.text) > 1 || len(all) == 2):
			if limit.Period == effect.PerWindow {
				return r, false
			}
			limit.Period, limit.Window, used[i], timed = effect.PerWindow, unit, true, true
			if len(all) == 2 && all[1].to == i {
				limit.Window, all = time.Duration(all[1].Value.InexactFloat64()*float64(unit)), all[:1]
				take(i-1, i)
			}
		case position("session run conversation", w.text) >= 0 && position("per a each /", textAt(p, i-1)) >= 0:
			limit.Period, used[i], timed = effect.PerSession, true, true
		case position("action transaction payment purchase order refund trade booking transfer task request call trip response", w.text) >= 0 && position("per each /", textAt(p, i-1)) >= 0:
			used[i], timed = true, true
		}
	}
	var rest []string
	bounded := r.Ask
	for i, w := range p {
		switch {
		case used[i]:
		case w.text == "without" && strings.HasSuffix(s, " checkpoint "):
			take(i, len(p))
		case position("without before only outside least minimum %", w.text) >= 0, w.text == "per" && (i+1 == len(p) || !used[i+1]):
			return r, false
		case position("budget total overall cumulative lifetime", w.text) >= 0:
			if bounded = bounded || w.text == "budget"; !timed {
				limit.Period = effect.InTotal
			}
		case position("max maximum limit limited cap capped most up under below no not never cannot", w.text) >= 0:
			bounded = true
		case isLetter(w.text[0]) && position(boundWords+" must may shall should do more at to per of is are be in any single agent agents sequential consecutive rate size a each every rolling stay value amount", w.text) < 0:
			rest = append(rest, w.text)
		}
	}
	if len(all) != 1 || q.vague || !bounded || limit.Period == effect.PerWindow && limit.Window <= 0 {
		return r, false
	}
	limit.Max, limit.Currency, r.Limit = q.Value, q.Currency, limit
	phrase := strings.Join(rest, " ")
	if size := byteUnit(textAt(p, q.to)); size > 0 {
		limit.Measure, limit.Max = effect.OutputBytes, q.Value.Mul64(size)
		return r, limit.Period == effect.PerAction && !r.Ask && (strings.Contains(phrase, "output") || strings.Contains(phrase, "response"))
	}
	if q.Currency != "" {
		limit.Measure = effect.Spending
		r.Patterns = []effect.Pattern{{Verbs: effect.Spend}}
		if d, _ := words().describe(phrase); len(d.deeds) > 0 && slices.ContainsFunc(rest, func(w string) bool {
			return position("financial spend spending transaction transactions money cost costs expense expenses", w) < 0
		}) {
			patterns, ok := lawPhrase(phrase)
			r.Patterns = nil
			for _, pattern := range patterns {
				if pattern.Verbs == 0 {
					pattern.Verbs = effect.Spend
				}
				if pattern.Verbs == effect.Spend || slices.Contains(pattern.Acts, "approve") {
					r.Patterns = append(r.Patterns, pattern)
				}
			}
			return r, ok && len(r.Patterns) > 0
		}
		return r, true
	}
	if limit.Measure = effect.Actions; limit.Period == effect.PerAction || !q.Value.Trunc(0).Equal(q.Value) {
		return r, false
	}
	if position("action actions task tasks request requests operation operations command commands call calls steps", strings.TrimPrefix(phrase, "tool ")) >= 0 {
		return r, true
	}
	patterns, ok := lawPhrase(phrase)
	r.Patterns = patterns
	// A count of rows or tokens is not a count of actions.
	return r, ok && !slices.ContainsFunc(rest, func(w string) bool { return position("rows records tokens words lines files recipients", w) >= 0 })
}

func byteUnit(word string) uint64 {
	switch word {
	case "bytes", "characters", "chars":
		return 1
	case "kb", "kib", "kilobytes":
		return 1 << 10
	case "mb", "mib", "megabytes":
		return 1 << 20
	}
	return 0
}
