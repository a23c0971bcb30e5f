package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/vion-runtime/vion/bench/internal/engines"
	"github.com/vion-runtime/vion/bench/internal/phrases"
)

func benchMatch(l *lab) (rows []row, err error) {
	encodings := append([]engines.Encoding{engines.Match, engines.Decide}, engines.Peers...)
	for _, n := range []int{100, 1000} {
		set := phrases.Rules(n)
		events := set.Events(l.size(2000, 200))
		var contenders []contender
		for _, e := range encodings {
			matcher, err := e.Build(set, events)
			if err == nil {
				err = matcher.Check(events)
			}
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", e.Engine, e.Name, err)
			}
			contenders = append(contenders, l.matching(matcher, events))
		}
		times, err := interleave(l.size(15, 3), contenders...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, matchRows(n, times[0], times[1], times[2:])...)
	}
	return rows, nil
}

// matching goes through all the events, as often as it takes to fill a sample, and gives the time of one.
func (l *lab) matching(matcher engines.Matcher, events []phrases.Event) contender {
	least := time.Duration(l.size(40, 5)) * time.Millisecond
	return func() (time.Duration, error) {
		runtime.GC() // so that nobody collects another's garbage
		start, judged := time.Now(), 0
		for ; time.Since(start) < least; judged += len(events) {
			if err := matcher.Check(events); err != nil {
				return 0, err
			}
		}
		return time.Since(start) / time.Duration(judged), nil
	}
}

// matchRows sets vion against the best encoding of each engine, fastest first.
func matchRows(rules int, match, decide time.Duration, peers []time.Duration) (rows []row) {
	order := make([]int, len(peers))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return int(peers[a] - peers[b]) })
	shown := map[string]bool{}
	for _, i := range order {
		if e := engines.Peers[i]; !shown[e.Engine] {
			shown[e.Engine] = true
			rows = append(rows, beats("Rule matching, "+count(rules)+" rules", match, e.Engine+", "+e.Name, peers[i], 2))
		}
	}
	fastest := order[0]
	return append(rows, beats("The same with the safety and level layers", decide, engines.Peers[fastest].Engine+", rules alone", peers[fastest], 0))
}
