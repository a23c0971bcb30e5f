package mcp

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func ancestorOf(pid int) (ancestor, bool) {
	// The places of two fields of proc_pid_stat(5), counted from the one after the program's name.
	const parentField, startField = 1, 19
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // what cannot be read has no fields
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	args, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	if err != nil || len(fields) <= startField {
		return ancestor{}, false
	}
	parent, err := strconv.Atoi(fields[parentField])
	return ancestor{parent, fields[startField], strings.Split(string(args), "\x00")}, err == nil
}
