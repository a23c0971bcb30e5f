package state

import (
	"slices"
	"time"

	"github.com/vion-runtime/vion/internal/entry"
)

const (
	maxAlerts = 1000
	// alertLife is how long an alert waits for Telegram. The entry itself stays in the ledger.
	alertLife = 30 * 24 * time.Hour
)

// An Alert is an entry that the owner has not been told of yet.
type Alert struct {
	Seq     uint64    `json:"seq"`
	Expires time.Time `json:"expires"`
	// Urgent is set on a HALT, which is sent ahead of the rest.
	Urgent bool `json:"urgent,omitzero"`
}

// Undelivered lists the alerts that wait, in the order in which they are to be sent.
func (s *State) Undelivered(now time.Time) []Alert {
	var urgent, rest []Alert
	for _, alert := range s.Outbox {
		switch {
		case !now.Before(alert.Expires):
		case alert.Urgent && len(s.Outbox) > backlog:
			urgent = append(urgent, alert)
		default:
			rest = append(rest, alert)
		}
	}
	return append(urgent, rest...)
}

// backlog is how many alerts Telegram takes in a few seconds. Up to that, they keep their order.
const backlog = 5

func (s *State) changeOutbox(seq uint64, now time.Time, c *entry.Changes) {
	if c.Delivered != 0 {
		s.unqueue(c.Delivered)
	}
	if !c.Alert {
		return
	}
	alert := Alert{Seq: seq, Expires: now.Add(alertLife), Urgent: c.Halt != nil || c.Violation != nil && c.Violation.Halt}
	if c.Ask != nil {
		alert.Expires = c.Ask.Expires
	}
	s.Outbox = slices.DeleteFunc(s.Outbox, func(a Alert) bool { return !now.Before(a.Expires) })
	if len(s.Outbox) >= maxAlerts {
		oldest := max(0, slices.IndexFunc(s.Outbox, func(a Alert) bool { return !a.Urgent }))
		s.Outbox = slices.Delete(s.Outbox, oldest, oldest+1)
	}
	s.Outbox = append(s.Outbox, alert)
}

func (s *State) unqueue(seq uint64) {
	s.Outbox = slices.DeleteFunc(s.Outbox, func(a Alert) bool { return a.Seq == seq })
}
