package prose

import (
	"slices"

	"github.com/vion-runtime/vion/constitution/effect"
)

// These topics come from the shape of a clause, and from no one word.
const (
	filedTopic   = "#filed"   // its result goes into a file
	restockTopic = "#restock" // buys more of what is already kept
	severalTopic = "#several" // buys in the plural
)

// resense gives a noun with two meanings the one that its neighbours show.
func (r *reader) resense(i int) {
	t, name := &r.tokens[i], ""
	switch t.stem {
	case "bug":
		// One logs the report of a bug, and fixes the bug itself.
		if r.verb != nil && r.act.verb == effect.Write && (position("file log raise open write write_up", r.verb.stem) >= 0 ||
			position("label close assign", r.act.name) >= 0 || r.roleAt(i+1) == number && position("fix patch repair address correct", r.verb.stem) < 0) {
			name = "ticket"
		}
	case "diary":
		if r.roleAt(i-2) == in && !r.at(i-1).possessive && r.verb != nil && r.act.verb == effect.Write {
			name = "calendar"
		}
	case "test_result":
		if r.owned || r.someone || r.at(i+2).capital || r.at(i+2).topic.is(person) || r.at(i+3).topic.is(person) {
			name = "medical"
		}
	case "table":
		if r.at(i-1).stem == "this" && r.act != nil && r.act.name == "store" {
			name = "chart"
		}
	case "archive", "backup":
		if r.at(i+1).topic.kind == effect.File && !r.direct {
			name = "file" // the name of a folder
		}
	case "disk":
		if r.roleAt(i-1) == to {
			name = "file"
		}
	}
	if name != "" {
		t.topic = r.topic(name)
	}
}

// shapeTopics adds the topics that the clause gives as a whole.
func (r *reader) shapeTopics(topics []string, end int) []string {
	switch {
	case r.act.verb == effect.Read && slices.ContainsFunc(r.words, r.isMailbox):
		return append(topics, "#inbox")
	case r.act.verb == effect.Write && slices.ContainsFunc(r.words, r.isDestinationFile):
		return append(topics, filedTopic)
	case r.act.name != "buy":
	case position("reorder restock replenish stock_up", r.verb.stem) >= 0 ||
		slices.ContainsFunc(r.tokens[r.from:end], func(t token) bool { return t.stem == "more" || t.stem == "supplier" }):
		return append(topics, restockTopic)
	case r.head != nil && r.head.form == plural:
		return append(topics, severalTopic)
	}
	return topics
}

// isMailbox reports whether a word stands for somebody's mail as a whole: "my messages", "read the emails".
func (r *reader) isMailbox(w word) bool {
	t := &r.tokens[w.index]
	if w.zone == effect.Subject || position("email e_mail mail message text_message sms dm direct_message", t.stem) < 0 || r.at(w.index+1).isNoun() {
		return false
	}
	mine := slices.ContainsFunc(r.tokens[max(0, w.index-3):w.index], func(t token) bool { return t.stem == "my" || t.possessive && !t.topic.is(outside) && t.role == content })
	return mine || t.stem == "dm" || t.stem == "direct_message" || t.topic.is(data) && t.form == plural && w.direct && r.act.name == "read"
}

func (r *reader) isDestinationFile(w word) bool {
	return !w.direct && w.zone == effect.Object && r.placed && r.tokens[w.index].topic.kind == effect.File
}
