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
