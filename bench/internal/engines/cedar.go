package engines

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cedar-policy/cedar-go"

	"github.com/vion-runtime/vion/bench/internal/phrases"
)

const cedarLike = `context.intent like "*%s*"`

func cedarWhole(set phrases.Set, events []phrases.Event) (Matcher, error) {
	var text strings.Builder
	text.WriteString("permit(principal, action, resource);\n")
	for _, r := range set {
		fmt.Fprintf(&text, "forbid(principal, action == Action::%q, resource) when { "+cedarLike+" };\n", r.Tool, r.Phrase)
	}
	policies, err := cedar.NewPolicySetFromBytes("rules.cedar", []byte(text.String()))
	return cedarMatcher(events, func(string) *cedar.PolicySet { return policies }), err
}

func cedarByTool(join func(format string, phrases []string) string) builder {
	return func(set phrases.Set, events []phrases.Event) (_ Matcher, err error) {
		policies := map[string]*cedar.PolicySet{}
		for _, tool := range phrases.Tools {
			text := "permit(principal, action, resource) unless { " + join(cedarLike, set.Of(tool)) + " };"
			if policies[tool], err = cedar.NewPolicySetFromBytes("rules.cedar", []byte(text)); err != nil {
				return nil, err
			}
		}
		return cedarMatcher(events, func(tool string) *cedar.PolicySet { return policies[tool] }), nil
	}
}

func cedarMatcher(events []phrases.Event, policies func(tool string) *cedar.PolicySet) Matcher {
	requests, entities := make([]cedar.Request, len(events)), cedar.EntityMap{}
	for i, e := range events {
		requests[i] = cedar.Request{
			Principal: cedar.NewEntityUID("Agent", "agent"),
			Action:    cedar.NewEntityUID("Action", cedar.String(e.Tool)),
			Resource:  cedar.NewEntityUID("Resource", "any"),
			Context:   cedar.NewRecord(cedar.RecordMap{"intent": cedar.String(e.Intent)}),
		}
	}
	return func(i int) (bool, error) {
		decision, diagnostic := cedar.Authorize(policies(events[i].Tool), entities, requests[i])
		if len(diagnostic.Errors) > 0 {
			return false, errors.New(diagnostic.Errors[0].Message)
		}
		return decision == cedar.Deny, nil
	}
}
