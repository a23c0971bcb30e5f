package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/vion-runtime/vion/internal/screen"
)

// Nothing is what a report says where no event was chosen.
const Nothing = "No recorded decision matches."

// barWidth is the length of the busiest hour's bar.
const barWidth = 40

// Show writes the summary for a person.
func (r *Summary) Show(s *screen.Screen) {
	if r.TotalActions == 0 {
		s.Line(Nothing)
		return
	}
	s.Line("%v from %v to %v", screen.Bold(screen.Count(r.TotalActions, "decision")), clock(r.FirstEvent), clock(r.LastEvent))
	showTotals(s, r.TotalActions, r.Allowed, r.Paused, r.Blocked, "", note(r.Withheld, "withheld output"))
	const named = 10
	actors := strings.Join(r.Actors[:min(len(r.Actors), named)], ", ")
	if len(r.Actors) > named {
		actors += fmt.Sprintf(" and %d more", len(r.Actors)-named)
	}
	if actors != "" {
		s.Line("\nAgents: %v", actors)
	}
	section(s, "Most frequent actions", "COUNT BLOCKED PAUSED ACTION", r.TopIntents, func(i IntentCount) []any { return []any{i.Count, i.Blocked, i.Paused, i.Intent} })
	section(s, "Most active rules", "COUNT RULE", r.TopRules, func(r RuleCount) []any { return []any{r.Count, r.RuleID} })
	r.show(s)
}

// Show writes the report for a person.
func (r *Impact) Show(s *screen.Screen) {
	if r.TotalEvaluations == 0 {
		s.Line(Nothing)
		return
	}
	s.Line("%v: %v of %v stopped (%v), from %v to %v", screen.Bold(cmp.Or(r.WorldName, "Impact")), screen.Number(r.TotalBlocked+r.TotalPaused),
		screen.Count(r.TotalEvaluations, "decision"), percent(r.TotalBlocked+r.TotalPaused, r.TotalEvaluations), clock(r.PeriodStart), clock(r.PeriodEnd))
	showTotals(s, r.TotalEvaluations, r.TotalAllowed, r.TotalPaused, r.TotalBlocked,
		strings.TrimSpace(note(r.TotalApproved, "approval")+" "+note(r.TotalObserved, "observe-mode finding")), note(r.TotalWithheld, "withheld output"))
	section(s, "What was stopped", "COUNT CATEGORY EXAMPLE", r.PreventedByCategory, func(c Category) []any { return []any{c.Count, c.Category, c.Examples[0]} })
	section(s, "Actions stopped most", "COUNT RULE ACTION", r.TopPreventedIntents, func(i PreventedIntent) []any { return []any{i.Count, i.TopRule, i.Intent} })
	section(s, "Agents stopped most", "BLOCKED PAUSED TOTAL AGENT", r.HotActors, func(a Actor) []any { return []any{a.Blocked, a.Paused, a.Total, a.Actor} })
	section(s, "Most active rules", "BLOCKED PAUSED RULE", r.MostActiveRules, func(r Rule) []any { return []any{r.BlockCount, r.PauseCount, r.RuleID} })
	section(s, "Blocked again and again", "TRIES AGENT LAST ACTION", r.RepeatViolations, func(r Repeat) []any { return []any{r.Attempts, r.Actor, clock(r.LastSeen), r.Intent} })
	busiest := 1
	for _, hour := range r.HourlyDistribution {
		busiest = max(busiest, hour.Total)
	}
	section(s, "By hour of the day", "HOUR TOTAL BLOCKED", r.HourlyDistribution, func(h Hour) []any {
		return []any{fmt.Sprintf("%02d:00", h.Hour), h.Total, h.Blocked, strings.Repeat("#", max(1, barWidth*h.Total/busiest))}
	})
	r.show(s)
}

func (a Accuracy) show(s *screen.Screen) {
	if a.Approximate {
		s.Line("\nThe lists are approximate: there were too many different values to count each, so a count in them may be up to %v too low. The totals are exact.", a.MaxUndercount)
	}
}

func showTotals(s *screen.Screen, all, allowed, paused, blocked int, ofAllowed, ofBlocked string) {
	s.Table([][]any{
		{"", screen.Word("ALLOW"), screen.Number(allowed), percent(allowed, all), ofAllowed},
		{"", screen.Word("PAUSE"), screen.Number(paused), percent(paused, all), ""},
		{"", screen.Word("BLOCK"), screen.Number(blocked), percent(blocked, all), ofBlocked},
	})
}

func note(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return "(with " + screen.Count(n, noun) + ")"
}

func section[T any](s *screen.Screen, title, columns string, items []T, cells func(T) []any) {
	if len(items) == 0 {
		return
	}
	rows := [][]any{{""}}
	for column := range strings.FieldsSeq(columns) {
		rows[0] = append(rows[0], screen.Dim(column))
	}
	for _, item := range items {
		rows = append(rows, append([]any{""}, cells(item)...))
	}
	if len(rows[0]) < len(rows[1]) {
		rows[0] = append(rows[0], "")
	}
	s.Line("\n%v", screen.Bold(title))
	s.Table(rows)
}

func percent(part, all int) string { return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(all)) }

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }
