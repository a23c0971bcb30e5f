package identity

import "time"

// A Status says whether an agent may act. The zero Status may not.
type Status string

// The statuses.
const (
	Active     Status = "ACTIVE"
	Suspended  Status = "SUSPENDED"
	Terminated Status = "TERMINATED"
)

// A Level is what a permission gives. The zero Level denies.
type Level uint8

// The levels. Ask grants nothing by itself: the owner decides each time.
const (
	Denied Level = iota
	Ask
	Read
	Write
	Execute
)

func (l Level) String() string { return [...]string{"DENIED", "ASK", "READ", "WRITE", "EXECUTE"}[l] }

// An Agent is one registered agent, as its block in IDENTITY.md has it.
type Agent struct {
	ID, Name, Role string
	Status         Status
	// Line is where the block's id stands.
	Line int
	// Scope holds the items of AUTH_SCOPE.
	Scope       []Item
	Permissions []Permission
	// Caps holds the items of RISK_CAPS.
	Caps []Item
	// Roles names the roles of the law that the agent is bound to.
	Roles []Item
	// Aliases are other ids under which clients know the agent.
	Aliases []string
	// OverrideRequired is set where a LIVE task needs the owner's explicit override.
	OverrideRequired bool
	// Run is the command that a LIVE dispatch starts, and TimeLimit how long a run may take.
	Run       string
	TimeLimit time.Duration
}

// An Item is one entry of a list, with wrapped lines joined.
type Item struct {
	Text string
	Line int
}

// A Permission gives or denies what a phrase describes. Text is the phrase.
type Permission struct {
	Item
	Level Level
	// Remark is what follows the level, such as "append only".
	Remark string
}
