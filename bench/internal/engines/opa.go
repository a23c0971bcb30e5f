package engines

import (
	"context"
	"fmt"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/vion-runtime/vion/bench/internal/phrases"
)

func regoRules(set phrases.Set, tool string) string {
	var rules strings.Builder
	for _, phrase := range set.Of(tool) {
		fmt.Fprintf(&rules, "blocked if { input.tool == %q; contains(input.intent, %q) }\n", tool, phrase)
	}
	return rules.String()
}

func regoRegex(set phrases.Set, tool string) string {
	return fmt.Sprintf("blocked if { input.tool == %q; regex.match(%q, input.intent) }\n", tool, set.Pattern(tool))
}

func regoLists(set phrases.Set, tool string) string {
	return fmt.Sprintf("blocked if { input.tool == %q; intent := input.intent; some phrase in [\"%s\"]; contains(intent, phrase) }\n",
		tool, strings.Join(set.Of(tool), `", "`))
}

// opa evaluates a prepared query on parsed inputs, with no metrics kept.
func opa(rulesOf func(set phrases.Set, tool string) string) builder {
	return func(set phrases.Set, events []phrases.Event) (Matcher, error) {
		ctx, module := context.Background(), "package rules\n"
		for _, tool := range phrases.Tools {
			module += rulesOf(set, tool)
		}
		query, err := rego.New(rego.Query("data.rules.blocked"), rego.Module("rules.rego", module)).PrepareForEval(ctx)
		options := make([][]rego.EvalOption, len(events))
		for i, e := range events {
			input := ast.NewObject(ast.Item(ast.StringTerm("tool"), ast.StringTerm(e.Tool)), ast.Item(ast.StringTerm("intent"), ast.StringTerm(e.Intent)))
			options[i] = []rego.EvalOption{rego.EvalParsedInput(input), rego.EvalMetrics(metrics.NoOp())}
		}
		return func(i int) (bool, error) {
			results, err := query.Eval(ctx, options[i]...)
			return len(results) > 0, err
		}, err
	}
}
