package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/vion-runtime/vion/internal/screen"
)

// attended reports whether a person can be asked.
func (a *app) attended() bool { return screen.IsTerminal(a.stdin) }

// ask puts a question and returns the line that answers it.
func (a *app) ask(prompt string) (string, error) {
	if a.console != nil && a.console.editor != nil {
		answer, err := a.console.prompt(prompt)
		return strings.TrimSpace(answer), err
	}
	fmt.Fprint(a.err, prompt)
	answer, err := a.readLine()
	return strings.TrimSpace(answer), err
}

// A lineReader reads the standard input when it is not edited.
type lineReader struct{ *bufio.Reader }

func (a *app) readLine() (string, error) {
	if a.lines == nil {
		a.lines = &lineReader{bufio.NewReader(a.stdin)}
	}
	line, err := a.lines.ReadString('\n')
	if errors.Is(err, io.EOF) && line != "" {
		err = nil
	}
	return strings.TrimRight(line, "\r\n"), err
}

// confirm asks a question whose answer is no unless it is plainly yes.
func (a *app) confirm(question string) bool {
	answer, err := a.ask(question + " [y/N] ")
	return err == nil && (strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"))
}

// askSecret asks at the terminal without an echo.
func (a *app) askSecret(prompt string) (string, error) {
	terminal, ok := a.stdin.(*os.File)
	if !ok {
		return "", io.EOF
	}
	return a.readSecret(terminal, prompt)
}

func (a *app) readSecret(terminal *os.File, prompt string) (string, error) {
	fd := int(terminal.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprint(a.err, prompt)
	defer fmt.Fprintln(a.err)
	// An interrupt must not leave the terminal without its echo.
	ctx, stop := interruptible(context.Background())
	defer stop()
	defer context.AfterFunc(ctx, func() {
		_ = term.Restore(fd, before)
		os.Exit(int(exitError))
	})()
	secret, err := term.ReadPassword(fd)
	return strings.TrimSpace(string(secret)), err
}
