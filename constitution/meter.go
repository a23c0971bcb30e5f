package constitution

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// A meter's name is stored in ledgers, and a new name is a refilled budget. So it
// comes from the cap's own words, never from the lexicon, and nothing here may change.

// framing holds the words that say how much and how often, as against of what.
const framing = " a an the of to in on at is are be for by and or per each every any one single all agent agents" +
	" no not never must may can cannot shall should do than more over above up most max maximum limit limits limited cap capped" +
	" exceed exceeds total overall spend spends spending spent budget financial action actions sequential rate" +
	" second seconds minute minutes hour hours hourly day days daily week weeks weekly month months monthly quarter quarterly" +
	" year years yearly annual annually session usd eur gbp dollar dollars euro euros pound pounds k m" +
	" two three four five six seven eight nine ten twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million "

// meterName says what a cap counts, over which period, and of which subject: "actions/24h0m0s/emails".
func meterName(l *effect.Limit, words []string) string {
	subject := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return word[0] >= '0' && word[0] <= '9' || strings.Contains(framing, " "+word+" ")
	})
	return strings.TrimSuffix(measureName(l)+"/"+periodName(l)+"/"+strings.Join(subject, "-"), "/")
}

func measureName(l *effect.Limit) string {
	if l.Measure == effect.Spending {
		return strings.TrimSpace("spending " + l.Currency)
	}
	if l.Words {
		return "words"
	}
	return "actions"
}

func periodName(l *effect.Limit) string {
	if l.Period == effect.PerWindow {
		return l.Window.String()
	}
	return [...]string{effect.PerAction: "action", effect.PerSession: "session", effect.InTotal: "total"}[l.Period]
}
