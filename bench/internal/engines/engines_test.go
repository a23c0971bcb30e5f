package engines

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/bench/internal/phrases"
)

func TestEveryEncodingGivesTheAnswersOfTheRules(t *testing.T) {
	set := phrases.Rules(100)
	events := set.Events(500)
	blocked := slices.IndexFunc(events, func(e phrases.Event) bool { return e.Blocked })
	require.Positive(t, blocked, "the events must be of both kinds")
	mislabelled := slices.Clone(events)
	mislabelled[blocked].Blocked = false

	for _, e := range append([]Encoding{Match, Decide}, Peers...) {
		t.Run(e.Engine+"/"+e.Name, func(t *testing.T) {
			matcher, err := e.Build(set, events)
			require.NoError(t, err)
			require.NoError(t, matcher.Check(events))
			require.ErrorContains(t, matcher.Check(mislabelled), "wrong answer")
		})
	}
}
