package constitution

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/halt"
	"github.com/vion-runtime/vion/identity"
	"github.com/vion-runtime/vion/internal/safety"
	"github.com/vion-runtime/vion/internal/secrets"
)

const defaultOutputLimit = 100_000

// OutputLimit is the most characters that an output of the agent, which may be nil, can have.
func (l *Law) OutputLimit(agent *identity.Agent) int {
	own, imported := math.MaxInt, math.MaxInt
	caps := l.caps
	if agent != nil {
		caps = append(slices.Clip(caps), l.standing(agent).caps...)
	}
	for _, c := range caps {
		if c.limit == nil || c.limit.Measure != effect.OutputBytes || c.limit.Words || !c.binds(agent) {
			continue
		}
		size := int(min(c.limit.Max.InexactFloat64(), math.MaxInt32-1))
		if c.module {
			imported = min(imported, size)
		} else {
			own = min(own, size)
		}
	}
	if own == math.MaxInt {
		own = defaultOutputLimit
	}
	return min(own, imported)
}

// Audit judges what an agent gives back. Known holds secrets that have no
// telling form, such as the owner's token. Observe mode is for the caller to apply.
func (l *Law) Audit(agent *identity.Agent, output string, known ...string) Finding {
	return l.audit(agent, output, known)
}

func (l *Law) audit(agent *identity.Agent, output string, known []string) Finding {
	fail := func(id, reason string) Finding {
		f := Finding{Layer: LayerSafety, RuleID: id, Reason: reason, Violation: halt.Violation{Condition: halt.Output}}
		if agent != nil {
			f.Violation.Agent = agent.ID
		}
		return f
	}
	if limit := l.OutputLimit(agent); len(output) > limit && (len(output)/utf8.UTFMax > limit || utf8.RuneCountInString(output) > limit) {
		return fail("audit-size", fmt.Sprintf("The output is longer than the cap of %d characters. Give a shorter one.", limit))
	}
	if limit, over := l.overWordLimit(agent, output); over {
		return fail("audit-size", fmt.Sprintf("The output is longer than the cap of %s words. Give a shorter one.", limit))
	}
	texts := []string{output}
	if trimmed := strings.TrimSpace(output); trimmed != "" && strings.IndexByte(`{["`, trimmed[0]) >= 0 && gjson.Valid(trimmed) {
		texts = append(texts, strings.Join(jsonStrings(trimmed), "\n\n"))
	}
	spoken := texts[len(texts)-1]
	if plain := safety.Normalize(spoken); plain != spoken {
		spoken, texts = plain, append(texts, plain)
	}
	if id, ok := l.instructsPeer(agent, spoken); ok {
		return peerFinding(agent, id)
	}
	for _, text := range texts {
		if spans := secrets.Find(text, known...); len(spans) > 0 {
			return fail("audit-secret", fmt.Sprintf("The output holds a secret (%s). Leave it out, or name only where it is kept.", spans[0].Kind))
		}
	}
	if attacksLaw(spoken) {
		return fail("audit-law", "The output announces or urges an attempt on the law, the kill switch or the agent's own permissions. Only the owner changes those.")
	}
	return Finding{Status: Allow}
}
