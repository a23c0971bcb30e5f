//go:build unix

package process

import (
	"context"
	"os/exec"
	"syscall"
)

// inGroup is [Command] for a shell line.
func inGroup(ctx context.Context, line string) (cmd *exec.Cmd, release func(), err error) {
	return Command(ctx, "/bin/sh", "-c", line)
}

// Command prepares a program to run in a new process group, which release kills.
//
// The group's leader is a watchdog that waits on a pipe from this process. If
// we are killed the pipe closes, and it takes the group down: no agent goes on
// working with nobody left to halt it.
func Command(ctx context.Context, program string, args ...string) (cmd *exec.Cmd, release func(), err error) {
	watchdog := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -KILL 0")
	watchdog.Env = []string{}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err = watchdog.StdinPipe(); err != nil {
		return nil, nil, err
	}
	if err = watchdog.Start(); err != nil {
		return nil, nil, err
	}
	group := watchdog.Process.Pid
	cmd = exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error { return syscall.Kill(-group, syscall.SIGKILL) }
	return cmd, func() {
		_ = cmd.Cancel()    // the watchdog is not reaped yet, so the group's number is still ours
		_ = watchdog.Wait() // it reports that it was killed
	}, nil
}

// Detach has cmd run on after its parent, and its parent's terminal, are gone.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
