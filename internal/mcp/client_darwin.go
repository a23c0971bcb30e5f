package mcp

import (
	"encoding/binary"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func ancestorOf(pid int) (ancestor, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ancestor{}, false
	}
	// This holds the number of arguments, the program's path, the arguments and then the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return ancestor{}, false
	}
	args := strings.FieldsFunc(string(raw[4:]), func(r rune) bool { return r == 0 })
	args = args[:min(len(args), 1+int(binary.NativeEndian.Uint32(raw)))]
	return ancestor{int(info.Eproc.Ppid), strconv.FormatInt(info.Proc.P_starttime.Sec, 10), args}, true
}
