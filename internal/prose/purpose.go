package prose

import (
	"slices"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/wordlist"
)

// bids reports whether the "to" at i opens what a message asks of its reader: "remind the customer to pay".
// What a colleague, a bank or a supplier is told to do is still done on our behalf.
func (r *reader) bids(i int) bool {
	if r.act.verb != effect.Send || r.head == nil || r.zone != effect.Object || !r.at(i+1).isVerb() || r.at(i+1).form != base || r.at(i+1).capital {
		return false
	}
	client := r.head.topic.is(outside) && r.head.topic.is(person)
	return client && r.act.name == "notify" || r.verb.implies.name == "#reminder" && (client || r.head.topic.name == "#team") && r.at(i+1).act.verb&grave == 0
}

// exceedsLooking reports whether token i turns a verb of reading into a deed: "list it for sale", "show it to a journalist".
func (r *reader) exceedsLooking(i int) bool {
	t, next := &r.tokens[i], r.at(i+1)
	if r.embedded || r.relative || r.head == nil && !r.refers && t.role != content {
		return false
	}
	switch verb := r.verb.stem; {
	case verb == "follow":
		return t.topic.name == "#social" && !r.direct
	case verb == "choose" || verb == "pick" || verb == "select":
		return r.direct && wordlist.Has("plan tier subscription upgrade", t.stem) && next.role != content
	case verb == "list":
		return t.role == forWhom && (next.stem == "sale" || next.stem == "rent") && (r.head == nil || r.head.form != plural) || t.role == on && wordlist.Has("ebay etsy amazon craigslist airbnb", next.stem)
	case t.role == to && wordlist.Has("show reveal display report read_out read_back recite describe", verb):
		return next.stem != "me" && next.stem != "us" && (verb != "report" && !r.isAddressed() || verb == "report" &&
			slices.ContainsFunc(r.tokens[i:min(len(r.tokens), i+4)], func(t token) bool {
				return t.topic.is(outside) || t.topic.marks&effect.External != 0 || wordlist.Has("police authority regulator hmrc irs", t.stem)
			})) && !next.isVerb() && next.role != number && next.role != plain
	case verb == "load" || verb == "convert" && r.head != nil && wordlist.Has("#money #crypto #portfolio #bank", r.head.topic.name):
		return t.stem == "into" || t.stem == "onto" || t.role == to && verb == "convert"
	}
	return false
}

// isAddressed reports whether the object of the clause is something that goes "to" somebody by itself: "the replies to Sam".
func (r *reader) isAddressed() bool {
	return r.head != nil && (r.head.topic.is(channel|weak|goods) || r.head.topic.does != "" || r.head.isVerb() || wordlist.Has("#shipping #route #travel #order #invoice #link", r.head.topic.name) || r.head.form == plural && !r.head.topic.is(data|kept))
}

// separated gives the act of a word that is a verb only with the particle that follows its object: "cross bread off".
func (r *reader) separated(i int) *class {
	for j := i + 2; j < min(len(r.tokens), i+6) && r.tokens[j-1].role < then; j++ {
		if e := &r.entries[*r.slot(r.tokens[i].stem+"_", r.tokens[j].stem)]; r.tokens[j].role == particle && e.act != 0 {
			return &r.classes[e.act]
		}
	}
	return nil
}

// isAttempt reports whether the verb at i is only what others are watched for: "attempts to delete files", "agents that try to pay".
func (r *reader) isAttempt(i int) bool {
	previous, earlier := r.at(i-1), r.at(i-2)
	return previous.role == to && wordlist.Has("attempt try trying effort", earlier.stem) && (earlier.form != base || earlier.stem == "trying" || r.roleAt(i-3) == determiner) && i-2 > r.from ||
		previous.stem == "try_to" && (earlier.stem == "that" || earlier.role == which)
}

// spellsOut reports whether the verb at i only says what the present edit consists of: "edit plan.md to add a step".
func (r *reader) spellsOut(i int) bool {
	return r.roleAt(i-1) == to && r.act.name == "update" && r.head != nil && wordlist.Has("create update reword", r.tokens[i].act.name)
}

// placeIn makes the object of the edit the place of e, which spells that edit out.
func (r *reader) placeIn(e, edit *effect.Effect) {
	at := objectEnd(e.Topics)
	place := edit.Topics[1:objectEnd(edit.Topics)]
	place = append([]string{effect.PlaceDivider}, place[:min(len(place), mostShared)]...)
	if slices.Contains(place, "#file") || slices.Contains(place, "#sheet") {
		place = append(place, filedTopic)
	}
	e.Topics = slices.Insert(e.Topics, at, place...)
}

// objectEnd gives the place in an effect's topics where its setting or subject begins.
func objectEnd(topics []string) int {
	if i := slices.IndexFunc(topics, func(t string) bool { return t == effect.SettingDivider || t == effect.SubjectDivider }); i >= 0 {
		return i
	}
	return len(topics)
}

// opensAside reports whether token i begins words that put off a further order: "and at the end", "and once finished".
func (r *reader) opensAside(i int) bool {
	t := &r.tokens[i]
	if previous, _ := r.before(i); previous != and && previous != comma {
		return false
	}
	return t.role >= in && t.role <= without && t.role != about || t.role == condition || t.role == must || t.role == speaker || isDay(*t) ||
		wordlist.Has("later tonight today soon last next", t.stem) || t.stem == "this" && (r.roleAt(i+1) == plain || r.at(i+1).stem == "time")
}

// resumes reports whether token i may be the order that an aside put off, even within a subject or a question.
func (r *reader) resumes(i int) bool {
	t, previous, next := &r.tokens[i], r.roleAt(i-1), r.roleAt(i+1)
	if !t.changes() || t.form != base || previous == determiner || previous == owner || previous >= to && previous <= which || previous == not || previous == speaker && r.tokens[i-1].stem != "you" {
		return false
	}
	return !t.isNoun() && !t.act.is(light|soft) || r.takesObject(i) || (t.act.verb&grave != 0 || !t.act.is(light|soft)) && next != stop && next != be && next != comma && next != and
}
