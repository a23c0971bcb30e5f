package prose

import (
	"slices"
	"strings"
)

// UnknownWord gives the verb or the only object of a prohibition where the lexicon does
// not have it, and otherwise "". Such a word may be a slip, which then forbids nothing.
func UnknownWord(text string) string {
	text, _ = fold(text)
	for _, part := range parts(text) {
		part, _ = cutApproval(part)
		phrase, _ := cutProhibition(part)
		d, ok := words().describe(phrase)
		if !ok || len(d.exact) > 0 {
			continue
		}
		_, _, verbFirst := cutAny(part, "never|not|don't|cannot|can't|mustn't")
		for _, deed := range d.deeds {
			things := deed.telling()
			if len(things) == 0 || things[0].isNoun() || things[0].isVerb() || things[0].literal || strings.ContainsAny(things[0].stem, "0123456789") {
				continue
			}
			only := len(deed.acts) > 0 && len(things) == 1 && deed.marks == 0 && !slices.ContainsFunc(deed.things, (*token).isNoun)
			if only || len(deed.acts) == 0 && verbFirst && things[0] == deed.things[0] {
				written := things[0].stem
				if things[0].form == plural {
					written += "s"
				}
				return written
			}
		}
	}
	return ""
}
