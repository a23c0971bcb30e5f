package engines

import (
	"fmt"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/vion-runtime/vion/bench/internal/phrases"
)

// A celInput holds values that are converted already, and finds them without a map.
type celInput struct{ tool, intent ref.Val }

func (in *celInput) Parent() cel.Activation { return nil }

func (in *celInput) ResolveName(name string) (any, bool) {
	if name == "tool" {
		return in.tool, true
	}
	return in.intent, name == "intent"
}

func celContains(set phrases.Set, tool string) string {
	return either("intent.contains(%q)", set.Of(tool))
}

func celNested(set phrases.Set, tool string) string {
	return nested("intent.contains(%q)", set.Of(tool))
}

func celRegex(set phrases.Set, tool string) string {
	return fmt.Sprintf("intent.matches(%q)", set.Pattern(tool))
}

func celWhole(set phrases.Set, events []phrases.Event) (Matcher, error) {
	var branches []string
	for _, tool := range phrases.Tools {
		branches = append(branches, fmt.Sprintf("tool == %q ? (%s) : ", tool, celContains(set, tool)))
	}
	program, err := celProgram(strings.Join(branches, "") + "false")
	return celMatcher(events, func(string) cel.Program { return program }), err
}

func celByTool(expression func(phrases.Set, string) string) builder {
	return func(set phrases.Set, events []phrases.Event) (_ Matcher, err error) {
		programs := map[string]cel.Program{}
		for _, tool := range phrases.Tools {
			if programs[tool], err = celProgram(expression(set, tool)); err != nil {
				return nil, err
			}
		}
		return celMatcher(events, func(tool string) cel.Program { return programs[tool] }), nil
	}
}

// celProgram compiles with OptOptimize, which also compiles constant regular expressions once.
func celProgram(expression string) (cel.Program, error) {
	env, err := cel.NewEnv(cel.Variable("tool", cel.StringType), cel.Variable("intent", cel.StringType))
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(expression)
	if err := issues.Err(); err != nil {
		return nil, err
	}
	return env.Program(checked, cel.EvalOptions(cel.OptOptimize))
}

func celMatcher(events []phrases.Event, program func(tool string) cel.Program) Matcher {
	inputs := make([]celInput, len(events))
	for i, e := range events {
		inputs[i] = celInput{types.String(e.Tool), types.String(e.Intent)}
	}
	return func(i int) (bool, error) {
		value, _, err := program(events[i].Tool).Eval(&inputs[i])
		return value == types.True, err
	}
}
