// Package seeded, imported by a test for its side effect, makes the property
// tests repeatable. RAPID_SEED or the flag -rapid.seed still picks another seed.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // it is a number
	}
}
