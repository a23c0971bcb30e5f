package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestConsoleWords(t *testing.T) {
	for line, want := range map[string]string{
		`vion Status --json`:                          "status|--json",
		`/world approve "a b"`:                        "world|approve|a b",
		`dispatch A what's -5 of "it" LIVE`:           "dispatch|--|A|what's|-5|of|it|LIVE",
		`dispatch --live A read it --id 7 --override`: "dispatch|--live|--override|--id|7|--|A|read|it",
		`dispatch A what --override does`:             "dispatch|--|A|what|--override|does",
		`dispatch`:                                    "dispatch|--",
	} {
		require.Equal(t, want, strings.Join(consoleWords(line), "|"))
	}
}

func FuzzConsoleWords(f *testing.F) {
	f.Add(`dispatch A "a b" c' --id`)
	f.Fuzz(func(t *testing.T, line string) {
		words := consoleWords(line)
		require.True(t, !slices.Contains(words, "--live") || strings.Contains(strings.ToLower(line), "--live"))
	})
}
