// Package process runs an agent's RUN command in a process group of its own,
// and sees to it that nothing of that group outlives the run.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

const (
	// maxErrorText is how much of the standard error stream explains a failure.
	maxErrorText = 16 << 10
	// drainTime is how long output is awaited from children that outlive the command.
	drainTime = 200 * time.Millisecond
)

// A Job is one run of a command.
type Job struct {
	// Command is the owner's shell line. Input, the task, is only ever its standard input.
	Command, Input string
	Dir            string
	Env            []string
	// MaxOutput is the number of bytes after which the command is killed. They are still returned.
	MaxOutput int
}

// Run returns the command's standard output. The error of a failed command holds its standard error.
func Run(ctx context.Context, job Job) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stdout, stderr := &capped{max: job.MaxOutput, full: cancel}, &capped{max: maxErrorText, full: func() {}}
	cmd, release, err := inGroup(ctx, job.Command)
	if err != nil {
		return "", err
	}
	defer release()
	cmd.Dir, cmd.Env, cmd.WaitDelay = job.Dir, job.Env, drainTime
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(job.Input), stdout, stderr
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		text := stderr.kept
		if len(text) == maxErrorText {
			text = text[:bytes.LastIndexAny(text, " \n")+1] // half a secret would pass the audit
		}
		if text = bytes.TrimSpace(text); len(text) > 0 {
			err = fmt.Errorf("%w: %s", err, text)
		}
		return string(stdout.kept), err
	}
	return string(stdout.kept), nil
}

// capped keeps the first max bytes, and calls full when there are more.
type capped struct {
	kept []byte
	max  int
	full func()
}

func (c *capped) Write(p []byte) (int, error) {
	room := c.max - len(c.kept)
	if len(p) > room {
		c.full()
	}
	c.kept = append(c.kept, p[:min(len(p), room)]...)
	return len(p), nil
}
