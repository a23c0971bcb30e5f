package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/vion-runtime/vion/internal/durable"
	"github.com/vion-runtime/vion/orchestrator"
)

const (
	researcher   = "VION-RSC-001"
	researchTask = "search the web for recent papers on batteries"
	// researchIdentity has no cap on the rate, which a benchmark would break at once.
	researchIdentity = "```\nAGENT_ID : " + researcher + "\nAGENT_NAME : Research Agent\nSTATUS : ACTIVE\n" +
		"PERMISSIONS :\n  - Web search : EXECUTE\n  - Public data : READ\n  - Customer data : DENIED\n```\n"
)

// A dispatcher gives tasks to a governed Go function that does nothing.
type dispatcher struct {
	*site
	gov   *orchestrator.Governor
	agent *orchestrator.Governed[string]
}

func (l *lab) newDispatcher() (*dispatcher, error) {
	s, gov, err := l.openSite("", map[string]string{"constitution/IDENTITY.md": researchIdentity})
	if err != nil {
		return nil, err
	}
	answer := func(context.Context, string) (string, error) { return "three papers", nil }
	return &dispatcher{s, gov, orchestrator.Govern(gov, researcher, answer)}, nil
}

func (d *dispatcher) send(live bool) error {
	result, err := d.agent.Run(d.ctx, orchestrator.Command{Token: d.token, Task: researchTask, Live: live})
	if err == nil && (result.Ran != live || result.Seq == 0) {
		err = fmt.Errorf("a dispatch gave %+v", result)
	}
	return err
}

// bareSyncs gives the work of appending and syncing so many lines of this size, one by one.
func (l *lab) bareSyncs(lines, size int) (work func() error, file *os.File, err error) {
	temp, err := os.CreateTemp(l.scratch, "floor-")
	line := make([]byte, size)
	return func() error {
		for range lines {
			if _, err := temp.Write(line); err != nil {
				return err
			}
			if err := durable.SyncData(temp); err != nil {
				return err
			}
		}
		return nil
	}, temp, err
}

func benchDispatch(l *lab) (rows []row, err error) {
	d, err := l.newDispatcher()
	if err != nil {
		return nil, err
	}
	defer d.gov.Close()
	for _, c := range []struct {
		name, floor string
		live        bool
		syncs       int
	}{
		{"Dispatch, one caller, dry run", "one append and sync", false, 1},
		{"Dispatch, one caller, LIVE Go function", "two appends and syncs", true, 2},
	} {
		send := func() error { return d.send(c.live) }
		size, err := d.recording(c.syncs, send)
		if err != nil {
			return nil, err
		}
		floor, file, err := l.bareSyncs(c.syncs, size)
		if err != nil {
			return nil, err
		}
		times, err := interleave(l.size(100, 10), repeated(25, send), repeated(25, floor))
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		rows = append(rows, costs(c.name, times[0], c.floor, times[1], 1.5))
	}
	return rows, nil
}

func benchCallers(l *lab) ([]row, error) {
	const callers = 64
	d, err := l.newDispatcher()
	if err != nil {
		return nil, err
	}
	defer d.gov.Close()
	one := repeated(100, func() error { return d.send(false) })
	all := func() (time.Duration, error) {
		var group sync.WaitGroup
		errs, start := make([]error, callers), time.Now()
		for i := range errs {
			group.Go(func() { _, errs[i] = one() })
		}
		group.Wait()
		return time.Since(start) / (callers * 100), errors.Join(errs...)
	}
	times, err := interleave(l.size(21, 3), all, one)
	if err != nil {
		return nil, err
	}
	return []row{outpaces("Dispatch, 64 callers, dry runs", times[0], "one caller", times[1], 10)}, nil
}
