package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vion-runtime/vion/constitution/effect"
)

// redirected follows a statement with its input and output led elsewhere.
func (r *reader) redirected(st *syntax.Stmt, s scope) (after []scope) {
	stdin, isFile := r.stdin, r.stdinFile
	c := call{reader: r, scope: s, via: "sh"}
	if cmd, ok := st.Cmd.(*syntax.CallExpr); ok && len(cmd.Args) > 0 && cmd.Args[0].Lit() != "" {
		if name := programName(cmd.Args[0].Lit()); !wraps(name) {
			c.via = name
		}
	}
	input, inputIsFile, output, appends := stdin, isFile, "", false
	for _, redirect := range st.Redirs {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input, inputIsFile = r.heredoc(redirect, &s), false
			continue
		case syntax.WordHdoc:
			input, inputIsFile = r.text(redirect.Word, &s)+"\n", false
			continue
		}
		for _, target := range r.fields([]*syntax.Word{redirect.Word}, &s) {
			duplicates := redirect.Op == syntax.DplIn || redirect.Op == syntax.DplOut
			switch {
			case duplicates && strings.Trim(target, "0123456789-") == "":
			case isSocket(target):
				c.send(strings.Split(target, "/")[3], "")
				if redirect.Op != syntax.RdrOut && redirect.Op != syntax.AppOut {
					input, inputIsFile = fetched+"\n", false
				}
				output = target
			case redirect.Op == syntax.RdrIn || redirect.Op == syntax.DplIn:
				if c.via != "wc" {
					c.file(effect.Read, target, 0)
				}
				var written bool
				input, written = c.content(target)
				inputIsFile = !written
			default:
				c.file(effect.Write, target, 0)
				if (redirect.N == nil || redirect.N.Value == "1") && target != "/dev/stderr" && target != "/dev/stdout" && target != "/dev/tty" {
					output, appends = target, redirect.Op == syntax.AppOut || redirect.Op == syntax.AppAll
				}
			}
		}
	}
	r.stdin, r.stdinFile = input, inputIsFile
	if output == "" {
		after = r.command(st.Cmd, s)
	} else if text := r.capture(func() { after = r.command(st.Cmd, s) }); isSocket(output) {
		c.send(strings.Split(output, "/")[3], text)
	} else {
		c.store(output, text, appends)
	}
	r.stdin, r.stdinFile = stdin, isFile
	return after
}

func isSocket(target string) bool {
	return strings.HasPrefix(target, "/dev/tcp/") || strings.HasPrefix(target, "/dev/udp/")
}

func (r *reader) heredoc(redirect *syntax.Redirect, s *scope) string {
	if redirect.Hdoc == nil {
		return ""
	}
	x := expansion{reader: r, scope: s, whole: true}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		x.add(redirect.Hdoc.Lit())
	} else {
		x.quoted(redirect.Hdoc.Parts, "$`\\")
	}
	text := x.take()
	if redirect.Op != syntax.DashHdoc {
		return text
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(strings.TrimLeft(line, "\t"))
	}
	return b.String()
}
