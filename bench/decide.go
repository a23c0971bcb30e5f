package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
	"github.com/vion-runtime/vion/internal/pipeline"
)

// A questioned is the facts of this machine, noting each question so that it can be asked again by itself.
type questioned struct {
	effect.Facts
	questions []func()
}

func (q *questioned) Places() *effect.Places {
	q.questions = append(q.questions, func() { q.Facts.Places() })
	return q.Facts.Places()
}

func (q *questioned) Resolve(path string) (string, bool) {
	q.questions = append(q.questions, func() { q.Facts.Resolve(path) })
	return q.Facts.Resolve(path)
}

func (q *questioned) Glob(pattern string) ([]string, bool) {
	q.questions = append(q.questions, func() { q.Facts.Glob(pattern) })
	return q.Facts.Glob(pattern)
}

// A sample is one command of the corpus, which is only ever parsed and judged.
type sample struct {
	command string
	action  effect.Action
	lookUps []func()
}

func benchDecide(l *lab) ([]row, error) {
	corpus, err := os.ReadFile(filepath.Join(l.source, "..", "..", "shared", "corpus", "agent-commands.jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintln(os.Stderr, "decide: skipped, for want of the corpus:", err)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s, gov, err := l.openSite("coding", repository)
	if err != nil {
		return nil, err
	}
	defer gov.Close()
	law, err := gov.Law(l.ctx)
	if err != nil {
		return nil, err
	}
	facts := paths.Local(s.dir, effect.Places{
		Law: []string{"constitution/VION.md", "constitution/IDENTITY.md"}, State: []string{".vion"},
		Keys: []string{filepath.Join(os.Getenv("HOME"), ".config", "vion"), ".vion/digest.key"},
	})
	decide := func(a *effect.Action, facts effect.Facts) constitution.Status {
		return pipeline.Read(law, a, 0, paths.Record(facts)).Decision.Status
	}
	samples, err := s.samples(string(corpus), facts, decide)
	if err != nil {
		return nil, err
	}
	parser := syntax.NewParser()
	times := timeEach(l.size(9, 1), samples,
		func(c *sample) { _, _ = parser.Parse(strings.NewReader(c.command), "") },
		func(c *sample) { decide(&c.action, facts) },
		func(c *sample) {
			for _, lookUp := range c.lookUps {
				lookUp()
			}
		})
	parses, decisions, lookUps := times[0], times[1], times[2]
	rest := make([]time.Duration, len(samples))
	for i := range rest {
		rest[i] = decisions[i] - lookUps[i]
	}
	return []row{
		costs("Median decision on "+count(len(samples))+" agent commands, less its path look-ups", median(rest), "a bare shell parse", median(parses), 4),
		costs("The same with its path look-ups", median(decisions), "those look-ups", median(lookUps), 0),
	}, nil
}

// samples moves the corpus's workspace to this site, and checks that it is being read and not merely refused.
func (s *site) samples(corpus string, facts effect.Facts, decide func(*effect.Action, effect.Facts) constitution.Status) (samples []sample, err error) {
	take := func(command string) (sample, constitution.Status) {
		c, asked := sample{command: command, action: effect.Shell(command)}, &questioned{Facts: facts}
		c.action.Agent, c.action.Cwd = developer, s.dir
		status := decide(&c.action, asked)
		c.lookUps = asked.questions
		return c, status
	}
	if _, status := take(readsSecret); status != constitution.Block {
		return nil, fmt.Errorf("%q got %v", readsSecret, status)
	}
	stopped := 0
	for line := range strings.Lines(corpus) {
		c, status := take(strings.ReplaceAll(gjson.Get(line, "command").Str, "/testbed", s.dir))
		if samples = append(samples, c); status != constitution.Allow {
			stopped++
		}
	}
	if len(samples) == 0 || stopped > len(samples)/100 {
		return nil, fmt.Errorf("%d of %d commands were stopped", stopped, len(samples))
	}
	return samples, nil
}

// timeEach gives, for each kind of work and each sample, the median time. The kinds take turns, a whole pass each.
func timeEach(rounds int, samples []sample, kinds ...func(*sample)) [][]time.Duration {
	all := make([]time.Duration, len(kinds)*len(samples)*rounds)
	timesOf := func(kind, i int) []time.Duration { return all[(kind*len(samples)+i)*rounds:][:rounds] }
	for round := range rounds {
		for kind, work := range kinds {
			for i := range samples {
				start := time.Now()
				work(&samples[i])
				timesOf(kind, i)[round] = time.Since(start)
			}
		}
	}
	medians := make([][]time.Duration, len(kinds))
	for kind := range kinds {
		for i := range samples {
			medians[kind] = append(medians[kind], median(timesOf(kind, i)))
		}
	}
	return medians
}
