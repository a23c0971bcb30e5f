package process

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// inGroup is [Command] for a command line.
func inGroup(ctx context.Context, line string) (cmd *exec.Cmd, release func(), err error) {
	if cmd, release, err = Command(ctx, "cmd.exe"); err == nil {
		cmd.SysProcAttr.CmdLine = `cmd.exe /d /s /c "` + line + `"`
	}
	return cmd, release, err
}

// Command prepares a program whose whole process tree is killed when ctx ends.
func Command(ctx context.Context, program string, args ...string) (cmd *exec.Cmd, release func(), err error) {
	cmd = exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd, func() {}, nil
}

// Detach has cmd run on after its parent, and its parent's console, are gone.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
