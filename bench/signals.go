package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/orchestrator"
)

const (
	// promptly is how soon a HALT or an answer must reach another process.
	promptly = 100 * time.Millisecond
	// patience is how long a case waits for one before it fails.
	patience = 10 * time.Second

	// payer is the default registry's agent with a cap of $500 a payment.
	payer = "VION-FIN-001"
)

// An ending is when a wait in this process ended, and what was wrong with that.
type ending struct {
	at  time.Time
	err error
}

// A wait blocks in this process until another process frees it. Once it is waiting it passes that process to ready.
type wait func(ready func(process)) ending

// delay is the time from starting the other process to the end of the wait.
func (l *lab) delay(w wait) (time.Duration, error) {
	ready, ended := make(chan process, 1), make(chan ending, 1)
	go func() { ended <- w(func(p process) { ready <- p }) }()
	select {
	case end := <-ended:
		return 0, errors.Join(errors.New("the caller never waited"), end.err)
	case p := <-ready:
		time.Sleep(20*time.Millisecond + rand.N(50*time.Millisecond)) // to meet a watcher at any point of its cycle
		start := time.Now()
		_, _, err := l.run(p)
		end := <-ended
		if end.at.Before(start) {
			err = errors.Join(err, errors.New("the wait ended by itself"))
		}
		return end.at.Sub(start), errors.Join(err, end.err)
	}
}

// promptness holds the slowest of many delays to the target. Reset is called after each.
func (l *lab) promptness(name string, w wait, reset func() error) (row, error) {
	delays := make([]time.Duration, l.size(50, 5))
	for i := range delays {
		var err error
		if delays[i], err = l.delay(w); err == nil && reset != nil {
			err = reset()
		}
		if err != nil {
			return row{}, err
		}
	}
	slowest := slices.Max(delays)
	return row{
		name: name, vion: fmt.Sprintf("%s; slowest of %d: %s", show(median(delays)), len(delays), show(slowest)),
		target: "all within " + show(promptly), met: slowest <= promptly,
	}, nil
}

func benchHalt(l *lab) ([]row, error) {
	s, gov, err := l.openSite("", nil)
	if err != nil {
		return nil, err
	}
	defer gov.Close()
	restart := func() error {
		status, err := gov.Status(l.ctx)
		if err != nil || !status.Halted {
			return errors.Join(errors.New("the fleet did not halt"), err)
		}
		suspended, err := gov.Owner(l.token).Restart(l.ctx)
		for _, id := range suspended {
			err = errors.Join(err, gov.Owner(l.token).Reactivate(l.ctx, id))
		}
		return err
	}
	byOwner, err := l.promptness("`vion halt` cancels a run in another process", runUntil(s, gov, s.vion("HALT", "halt")), restart)
	if err != nil {
		return nil, err
	}
	violation := s.vion("BLOCK", "dispatch", payer, "pay the invoice of $5,000")
	violation.exit = 1
	byViolation, err := l.promptness("A violation cancels a run in another process", runUntil(s, gov, violation), restart)
	return []row{byOwner, byViolation}, err
}

// runUntil is a governed run that lasts until halter has it cancelled.
func runUntil(s *site, gov *orchestrator.Governor, halter process) wait {
	return func(ready func(process)) ending {
		cancelled := make(chan ending, 1)
		agent := orchestrator.Govern(gov, researcher, func(ctx context.Context, _ string) (string, error) {
			ready(halter)
			<-ctx.Done()
			cancelled <- ending{time.Now(), context.Cause(ctx)}
			return "", ctx.Err()
		})
		ctx, cancel := context.WithTimeout(s.ctx, patience)
		defer cancel()
		result, err := agent.Run(ctx, orchestrator.Command{Token: s.token, Task: researchTask, Live: true})
		if !result.Ran {
			return ending{err: err}
		}
		end := <-cancelled
		if errors.Is(end.err, orchestrator.ErrStopped) {
			end.err = nil
		}
		return end
	}
}

func benchApprove(l *lab) ([]row, error) {
	s, gov, err := l.openSite("", nil)
	if err != nil {
		return nil, err
	}
	defer gov.Close()
	r, err := l.promptness("`vion approve` frees a caller in another process", func(ready func(process)) ending {
		call := orchestrator.Call{Action: effect.Action{Agent: "VION-SUP-001", Intent: "send an email about " + l.unique("ticket")}}
		call.Wait, call.OnPause = patience, func(v orchestrator.Verdict) { ready(s.vion("", "approve", v.ApprovalID)) }
		verdict, err := gov.Guard(l.ctx, call)
		return ending{time.Now(), errors.Join(err, verdict.Err())}
	}, nil)
	return []row{r}, err
}
