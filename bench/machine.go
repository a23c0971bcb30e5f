package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
)

// describeMachine says what the figures were measured on, and with which peers.
func describeMachine(dir string, quick bool) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	disk := cmp.Or(find(output("df", "-PT", dir), `\n\S+\s+(\S+)`), "an unknown file system")
	if disk == "tmpfs" || disk == "ramfs" {
		return "", fmt.Errorf("%s is held in memory, where a sync costs nothing: name a folder on a disk with -scratch", dir)
	}
	cpu := cmp.Or(find(contents("/proc/cpuinfo"), `model name\s*: (.*)`), runtime.GOARCH)
	modules, packages := contents("go.mod"), contents("package.json")
	text := fmt.Sprintf("%s, %d cores, %s, %s; %s, Node.js %s.\nPeers: cel-go %s, cedar-go %s, OPA %s, NeuroVerse %s, cc-safety-net %s.",
		cpu, runtime.NumCPU(), output("uname", "-sr"), disk, runtime.Version(), cmp.Or(output("node", "--version"), "absent"),
		find(modules, `cel-go v(\S+)`), find(modules, `cedar-go v(\S+)`), find(modules, `/opa v(\S+)`),
		find(packages, `governance": "(.*)"`), find(packages, `cc-safety-net": "(.*)"`))
	if quick {
		text += "\nThis was a quick run, with small inputs: do not quote it."
	}
	return text, nil
}

// output, contents and find give "" for what this system does not tell.
func output(program string, args ...string) string {
	out, _ := exec.Command(program, args...).Output()
	return strings.TrimSpace(string(out))
}

func contents(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func find(text, pattern string) string {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}
