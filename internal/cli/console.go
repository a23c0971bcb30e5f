package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"
	"github.com/spf13/cobra"

	"github.com/vion-runtime/vion/internal/deployment"
	"github.com/vion-runtime/vion/internal/screen"
	"github.com/vion-runtime/vion/internal/secrets"
	"github.com/vion-runtime/vion/orchestrator"
)

// A console reads the owner's commands. They are the subcommands, so both always agree.
type console struct {
	// editor is nil where the input is no terminal.
	editor *liner.State
	// The editor wants the terminal raw. Between prompts it is as it was, so that Ctrl-C reaches a running task.
	raw, cooked liner.ModeApplier
}

// streaming lists the commands that take over the standard input, and so have no place in the console.
var streaming = []string{"guard", "run", "screen", "hook", "mcp", "completion"}

func (a *app) runConsole(ctx context.Context) error {
	if a.console != nil {
		return nil
	}
	gov, err := a.openLong()
	if errors.Is(err, orchestrator.ErrNoDeployment) && a.attended() {
		if !a.confirm("There is no deployment here. Make this folder one?") {
			a.err.Line(`To see vion at work first, run "vion demo". For the commands, run "vion help".`)
			return nil
		}
		if err = a.initialize(orchestrator.InitOptions{}); err == nil {
			a.out.Line("")
			gov, err = a.openLong()
		}
	}
	if err != nil {
		return err
	}
	status, err := gov.Status(ctx)
	if err != nil {
		return err
	}
	a.dir, a.console = gov.Dir(), new(console)
	if a.attended() && a.out.Terminal {
		defer a.console.edit(a, filepath.Join(gov.Dir(), deployment.Folder, "history"))()
	}
	showHeadline(a.err, status)
	a.err.Line("%v", screen.Dim(`Type "help" for the commands, and "exit" to leave.`))
	return a.readCommands(ctx)
}

func (a *app) readCommands(ctx context.Context) error {
	c := a.console
	for {
		var line string
		var err error
		if c.editor != nil {
			line, err = c.prompt("vion> ")
		} else {
			line, err = a.readLine()
		}
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		words := consoleWords(line)
		switch {
		case len(words) == 0:
			continue
		case slices.Contains([]string{"exit", "quit", "q"}, words[0]):
			return nil
		case slices.Contains(streaming, words[0]):
			a.err.Line("%v is not for the console; run it from a shell.", words[0])
		case words[0] != "halt" && words[0] != "dispatch" && strings.Contains(line, " --dir"):
			a.err.Line("The console stays with %v; for another deployment, use a shell.", a.dir)
		case words[0] == "help" && len(words) == 1:
			a.showConsoleHelp()
		default:
			// A recovery closes the deployment, and the console must go on listening after it.
			if _, err := a.openLong(); err != nil && words[0] != "recover" && words[0] != "halt" {
				a.conclude(err)
				continue
			}
			a.execute(ctx, words)
		}
		if c.editor != nil && a.gov != nil {
			c.editor.AppendHistory(secrets.Redact(line, slices.DeleteFunc([]string{a.token, a.gov.Token()}, func(s string) bool { return s == "" })...))
		}
	}
}

// consoleWords splits a line. A task is prose, not shell: its apostrophes and
// dollar signs stay, and only quotes round a whole argument are taken off.
func consoleWords(line string) []string {
	var words []string
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		end := strings.IndexAny(line+" ", " \t")
		word := line[:end]
		if quote := line[:1]; quote == `"` || quote == "'" {
			if closing := strings.Index(line[1:]+" ", quote+" "); closing >= 0 {
				word, end = line[1:closing+1], closing+2
			}
		}
		words, line = append(words, word), line[end:]
	}
	if len(words) > 0 && words[0] == "vion" {
		words = words[1:] // hints spell commands out as for a shell
	}
	if len(words) == 0 {
		return nil
	}
	words[0] = strings.ToLower(strings.TrimPrefix(words[0], "/"))
	if words[0] == "dispatch" {
		return dispatchWords(words)
	}
	return words
}

// dispatchWords takes flags only from before the task and from its end, so that no word inside a task is one.
func dispatchWords(words []string) []string {
	flagLength := func(at []string) int {
		switch name, _, hasValue := strings.Cut(at[0], "="); {
		case (name == "--id" || name == "--time") && !hasValue && len(at) > 1:
			return 2
		case slices.Contains([]string{"--live", "--override", "--json", "--wait", "--id", "--time", "--help"}, name):
			return 1
		}
		return 0
	}
	flags, rest := words[:1:1], words[1:]
	takeFlags := func() {
		for len(rest) > 0 && flagLength(rest) > 0 {
			flags, rest = append(flags, rest[:flagLength(rest)]...), rest[flagLength(rest):]
		}
	}
	takeFlags()
	agent := slices.Clone(rest[:min(1, len(rest))])
	rest = rest[len(agent):]
	takeFlags()
	for n := len(rest); n > 1; n = len(rest) {
		length := flagLength(rest[n-1:])
		if flagLength(rest[n-2:]) == 2 {
			length = 2
		}
		if length == 0 {
			break
		}
		flags, rest = append(flags, rest[n-length:]...), rest[:n-length]
	}
	return slices.Concat(flags, []string{"--"}, agent, rest)
}

func (a *app) showConsoleHelp() {
	var rows [][]any
	for _, g := range a.groups() {
		for _, cmd := range g.commands {
			if !slices.Contains(streaming, cmd.Name()) && cmd.Name() != "init" {
				rows = append(rows, []any{screen.Bold("  " + cmd.Use), cmd.Short})
			}
		}
	}
	a.out.Table(append(rows, []any{screen.Bold("  help COMMAND"), "Say more about one command"}, []any{screen.Bold("  exit"), "Leave the console"}))
}

// edit turns on line editing, history and completion, until the returned func is called.
func (c *console) edit(a *app, history string) (done func()) {
	c.cooked, _ = liner.TerminalMode() // nil where the terminal has no modes
	c.editor = liner.NewLiner()
	c.raw, _ = liner.TerminalMode()
	c.editor.SetCtrlCAborts(true)
	c.editor.SetTabCompletionStyle(liner.TabPrints)
	c.editor.SetWordCompleter(a.completeLine)
	if f, err := os.Open(history); err == nil {
		_, _ = c.editor.ReadHistory(f) // history is a convenience
		f.Close()
	}
	return func() {
		if f, err := os.OpenFile(history, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600); err == nil {
			_, _ = c.editor.WriteHistory(f)
			f.Close()
		}
		c.editor.Close()
	}
}

func (c *console) prompt(text string) (string, error) {
	if c.raw != nil && c.cooked != nil {
		_ = c.raw.ApplyMode()
		defer c.cooked.ApplyMode() //nolint:errcheck // nothing can be done about it
	}
	return c.editor.Prompt(text)
}

// completeLine completes commands, and then whatever the command completes in a shell.
func (a *app) completeLine(line string, cursor int) (head string, options []string, tail string) {
	runes := []rune(line)
	before, tail := string(runes[:cursor]), string(runes[cursor:])
	cut := strings.LastIndexAny(before, " \t") + 1
	head, start := before[:cut], before[cut:]
	cmd, args, err := a.root().Find(strings.Fields(head))
	if err != nil {
		return head, nil, tail
	}
	if cmd.ValidArgsFunction != nil {
		options, _ = cmd.ValidArgsFunction(cmd, args, start)
	}
	names := slices.DeleteFunc(slices.Clone(cmd.Commands()), func(sub *cobra.Command) bool { return len(args) > 0 || slices.Contains(streaming, sub.Name()) })
	if head == "" {
		names = append(names, &cobra.Command{Use: "help"}, &cobra.Command{Use: "exit"})
	}
	for _, sub := range names {
		if strings.HasPrefix(sub.Name(), start) {
			options = append(options, sub.Name())
		}
	}
	for i := range options {
		options[i] += " "
	}
	return head, options, tail
}
