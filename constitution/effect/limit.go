package effect

import (
	"time"

	"github.com/quagmt/udecimal"
)

// A Measure is what a Limit counts.
type Measure uint8

// The measures.
const (
	Spending    Measure = iota + 1 // the amounts of Spend effects
	Actions                        // actions, one each however many effects they have
	OutputBytes                    // the size of an output
)

// A Period is the stretch over which a Limit adds up.
type Period uint8

// The periods.
const (
	PerAction  Period = iota // each action by itself
	PerWindow                // all actions within Limit.Window
	PerSession               // all actions of one session
	InTotal                  // all actions, for good
)

// A Limit is the most that may be used. Exactly Max is within it.
type Limit struct {
	Measure Measure          `json:"measure"`
	Max     udecimal.Decimal `json:"max"`
	// Currency is the code of a Spending limit, or empty where none was named.
	Currency string `json:"currency,omitempty"`
	// Words is set where the size of an output is in words.
	Words  bool          `json:"words,omitzero"`
	Period Period        `json:"period,omitzero"`
	Window time.Duration `json:"window,omitzero"`
}
