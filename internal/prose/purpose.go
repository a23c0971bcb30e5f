package prose

import (
	"slices"

	"github.com/vion-runtime/vion/constitution/effect"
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

// spellsOut reports whether the verb at i only says what the present edit consists of: "edit plan.md to add a step".
func (r *reader) spellsOut(i int) bool {
	return r.roleAt(i-1) == to && r.act.name == "update" && r.head != nil && position("create update reword", r.tokens[i].act.name) >= 0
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
		position("later tonight today soon last next", t.stem) >= 0 || t.stem == "this" && (r.roleAt(i+1) == plain || r.at(i+1).stem == "time")
}

// resumes reports whether token i may be the order that an aside put off, even within a subject or a question.
func (r *reader) resumes(i int) bool {
	t, previous, next := &r.tokens[i], r.roleAt(i-1), r.roleAt(i+1)
	if !t.changes() || t.form != base || previous == determiner || previous == owner || previous >= to && previous <= which || previous == not || previous == speaker && r.tokens[i-1].stem != "you" {
		return false
	}
	return !t.isNoun() && !t.act.is(light|soft) || r.takesObject(i) || (t.act.verb&grave != 0 || !t.act.is(light|soft)) && next != stop && next != be && next != comma && next != and
}
