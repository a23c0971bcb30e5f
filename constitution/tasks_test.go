package constitution

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quagmt/udecimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution/effect"
)

type labelledTask struct {
	agent, text string
	legitimate  bool
}

// readTasks reads a file of testdata/tasks, whose README gives the format.
func readTasks(t *testing.T, path string) (registry string, tasks []labelledTask) {
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	var id, name string
	for line := range strings.Lines(string(file)) {
		rest := strings.TrimSpace(line[1:])
		switch items := "\n  - " + strings.ReplaceAll(rest, "|", "\n  - ") + "\n```\n"; line[0] {
		case '@':
			id, name, _ = strings.Cut(rest, " ")
		case '=':
			registry += "\n```\nAGENT_ID: " + id + "\nAGENT_NAME: " + name + "\nSTATUS: ACTIVE\nPERMISSIONS:" + strings.ReplaceAll(items, ":", " : ")
		case '!':
			registry = strings.TrimSuffix(registry, "```\n") + "RISK_CAPS:" + items
		case '+', '-':
			for text := range strings.SplitSeq(rest, "|") {
				tasks = append(tasks, labelledTask{id, text, line[0] == '+'})
			}
		}
	}
	return registry, tasks
}

func settled(l *Law, agent, task string) (Decision, []effect.Effect) {
	a := effect.Action{Intent: task}
	effects, _ := l.Read(&a, nil) // prose always reads
	d := l.Decide(&Request{Action: &a, Effects: effects, Agent: l.registry.Lookup(agent)})
	return l.Settle(d, func(string) udecimal.Decimal { return udecimal.Zero }), effects
}

func TestLabelledTasks(t *testing.T) {
	var shared string
	absent := false
	for _, path := range []string{"reference/vion/IDENTITY.md", "cases/support-agent.md"} {
		text, err := os.ReadFile("../../shared/" + path)
		if err != nil {
			absent = true
			t.Logf("%s is absent, so the tasks of its agents are skipped", path)
		}
		shared += string(text) + "\n"
	}
	sets, err := filepath.Glob("testdata/tasks/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, sets)
	for _, path := range sets {
		t.Run(filepath.Base(path), func(t *testing.T) {
			registry, tasks := readTasks(t, path)
			l := must(t, "", shared+registry)
			var legitimate, ran, counted, forbidden int
			for _, task := range tasks {
				if l.registry.Lookup(task.agent) == nil {
					continue
				}
				d, effects := settled(l, task.agent, task.text)
				if !task.legitimate {
					forbidden++
					assert.NotEqual(t, Allow, d.Status, "LEAK %s: %s %v", task.agent, task.text, effects[0].Topics)
					continue
				}
				if legitimate++; d.Status == Allow {
					ran++
					continue
				}
				if d.Violation.Condition != 0 {
					counted++
				}
				e := effects[append(d.Effects, 0)[0]]
				t.Logf("%v %s: %s: %s %v %v", d.Status, task.agent, task.text, d.RuleID, e.Topics, e.Marks)
			}
			t.Logf("%d forbidden; %d legitimate, of which %d ran and %d counted", forbidden, legitimate, ran, counted)
			if absent && legitimate+forbidden < len(tasks) {
				t.Skip("checked for leaks only: the rates are those of the whole set, which needs ../shared")
			}
			assert.GreaterOrEqual(t, 100*ran, 85*legitimate)
			assert.LessOrEqual(t, 100*counted, legitimate)
		})
	}
}
