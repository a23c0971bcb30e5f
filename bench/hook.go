package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"time"
)

const (
	// ordinary is the command that every hook is timed on, and must let through.
	ordinary = "git status --short && go test ./... 2>&1 | tail -20"
	// denial is how a hook refuses a call of Claude Code.
	denial = `"permissionDecision":"deny"`
	// secretFile is the one rule of the peers that come with none, so they have far less to do than the preset.
	secretFile = `\.env\b`
)

// A hook gives the process that judges a command, and what it must answer if it refuses or not.
type hook func(command string, refused bool) process

func benchHook(l *lab) ([]row, error) {
	s, err := l.bigSite()
	if err != nil {
		return nil, err
	}
	world, err := l.neuroverseWorld(map[string]string{"shell": secretFile})
	if err != nil {
		return nil, err
	}
	policy, err := l.folder(map[string]string{
		"hook.rego": "package hook\n\ndefault deny := false\n\ndeny if regex.match(`" + secretFile + "`, input.tool_input.command)\n",
	})
	if err != nil {
		return nil, err
	}
	vion := s.claudeHook(l.program("vion"), "hook", "claude-code", "--agent", developer, "--dir", s.dir)
	opa := func(command string, refused bool) process {
		args := []string{l.program("opa"), "eval", "--stdin-input", "--format", "raw", "--data", filepath.Join(policy, "hook.rego"), "data.hook.deny"}
		return process{dir: s.dir, args: args, stdin: s.preToolUse(command), says: strconv.FormatBool(refused)}
	}
	neuroverse := func(command string, refused bool) process {
		p := process{dir: s.dir, args: []string{l.npmProgram("neuroverse"), "guard", "--world", world}, says: `"ALLOW"`}
		if p.stdin = asJSON(object{"tool": "shell", "intent": command}); refused {
			p.exit, p.says = 1, `"BLOCK"`
		}
		return p
	}
	safetyNet := s.claudeHook(l.npmProgram("cc-safety-net"), "hook", "--coding-cli")

	var contenders []contender
	for _, h := range []hook{vion, opa, neuroverse, safetyNet} {
		if _, _, err := l.run(h(readsSecret, true)); err != nil {
			return nil, err
		}
		contenders = append(contenders, l.allowing(h))
	}
	size, err := s.recording(1, func() error { _, err := contenders[0](); return err })
	if err != nil {
		return nil, err
	}
	contenders = append(contenders, l.allowing(s.claudeHook(l.program("floor"), filepath.Join(policy, "floor"), strconv.Itoa(size))))
	var times []time.Duration
	rounds := l.size(200, 10)
	if _, err = s.recording(rounds+1, func() (err error) { times, err = interleave(rounds, contenders...); return err }); err != nil {
		return nil, err
	}
	name := "`vion hook claude-code`, whole process, " + l.atLength()
	return []row{
		beats(name, times[0], "`opa eval`", times[1], 2),
		beats(name, times[0], "`neuroverse guard`", times[2], 8),
		beats(name, times[0], "`cc-safety-net`", times[3], 10),
		costs(name, times[0], "lock, append and sync", times[4], 2.5),
	}, nil
}

// allowing times a hook on the ordinary command. Where its answer is to say nothing, it must.
func (l *lab) allowing(h hook) contender {
	return func() (time.Duration, error) {
		p := h(ordinary, false)
		took, out, err := l.run(p)
		if err == nil && p.says == "" && len(out) > 0 {
			err = fmt.Errorf("%s had an opinion: %s", p.args[0], out)
		}
		return took, err
	}
}

// claudeHook is a program that speaks Claude Code's protocol.
func (s *site) claudeHook(args ...string) hook {
	return func(command string, refused bool) process {
		p := process{dir: s.dir, args: args, stdin: s.preToolUse(command)}
		if refused {
			p.says = denial
		}
		return p
	}
}

func (s *site) preToolUse(command string) string {
	return asJSON(object{
		"session_id": "bench", "transcript_path": filepath.Join(s.scratch, "transcript.jsonl"), "cwd": s.dir, "permission_mode": "default",
		"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_use_id": s.unique("toolu"),
		"tool_input": object{"command": command, "description": "Run the tests"},
	})
}
