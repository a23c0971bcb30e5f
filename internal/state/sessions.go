package state

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vion-runtime/vion/internal/entry"
)

const (
	// sessionLife is how long a session is remembered after the last thing that was noted of it.
	sessionLife = 7 * 24 * time.Hour
	maxSessions = 2000
	// MaxPins bounds the pinned tool definitions. A pin never expires, as that would let a changed tool pass.
	MaxPins = 10_000
)

// A Session holds the marks that an agent's earlier actions left.
type Session struct {
	Marks []string  `json:"marks"`
	Until time.Time `json:"until"`
}

// Ids are matched in any case, so an amendment that respells one frees nobody.
func agentKey(id string) string { return strings.ToUpper(id) }

func sessionKey(agent, session string) string { return agentKey(agent) + " " + session }

// RunSession names the session of a run's own calls. It is forgotten when the run ends.
func RunSession(seq uint64) string { return "run " + strconv.FormatUint(seq, 10) }

// Marks lists what a session has done or been told. The caller must not change the slice.
func (s *State) Marks(agent, session string, now time.Time) []string {
	if len(s.Sessions) == 0 {
		return nil
	}
	own, shared := s.Sessions[sessionKey(agent, session)].at(now), s.Sessions[agentKey(agent)].at(now)
	if len(shared) == 0 {
		return own
	}
	return union(own, shared)
}

func (s Session) at(now time.Time) []string {
	if now.Before(s.Until) {
		return s.Marks
	}
	return nil
}

func (s *State) remember(m *entry.Memory, now time.Time) {
	key := sessionKey(m.Agent, m.Session)
	if _, known := s.Sessions[key]; m.Every || !known && len(s.Sessions) >= maxSessions {
		// Forgetting a session would loosen the rules on it. Past the bound its
		// marks go to every session of that agent instead, which only restricts.
		key = agentKey(m.Agent)
	}
	put(&s.Sessions, key, Session{Marks: union(s.Sessions[key].at(now), m.Marks), Until: now.Add(sessionLife)})
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
