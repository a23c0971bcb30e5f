package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseMoment reads a time, a day, or a duration before now. Without a zone it
// is in that of now. A day gives its start and the start of the next; anything else gives one moment twice.
func ParseMoment(text string, now time.Time) (start, end time.Time, err error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	day, err := time.ParseInLocation(time.DateOnly, text, now.Location())
	switch {
	case err == nil:
		return day, day.AddDate(0, 0, 1), nil
	case text == "TODAY":
		return today, today.AddDate(0, 0, 1), nil
	case text == "YESTERDAY":
		return today.AddDate(0, 0, -1), today, nil
	case text == "NOW":
		return now, now, nil
	}
	if age, ok := parseAge(strings.ToLower(text)); ok {
		return now.Add(-age), now.Add(-age), nil
	}
	stamp := strings.Replace(text, " ", "T", 1)
	if !strings.Contains(stamp, "T") {
		stamp = today.Format(time.DateOnly) + "T" + stamp
	}
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, stamp, now.Location()); err == nil {
			return t, t, nil
		}
	}
	return start, end, fmt.Errorf("it is neither a time nor a duration: write it like 90m, 7d, yesterday, 14:30, %s or %s",
		today.Format(time.DateOnly), today.UTC().Format(time.RFC3339))
}

// parseAge reads a Go duration, which may start with a whole number of weeks or days.
func parseAge(text string) (age time.Duration, ok bool) {
	text = strings.ReplaceAll(strings.TrimSuffix(text, "ago"), " ", "")
	for _, unit := range [...]struct {
		letter string
		days   time.Duration
	}{{"w", 7}, {"d", 1}} {
		if number, rest, found := strings.Cut(text, unit.letter); found {
			n, err := strconv.ParseUint(number, 10, 13) // few enough that the sum cannot overflow
			if err != nil {
				return 0, false
			}
			age, text, ok = age+time.Duration(n)*unit.days*24*time.Hour, rest, true
		}
	}
	if text == "" {
		return age, ok
	}
	rest, err := time.ParseDuration(text)
	return age + rest, err == nil && rest >= 0 && age+rest >= 0
}
