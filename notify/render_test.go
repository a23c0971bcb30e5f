package notify

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/vion-runtime/vion/internal/seeded"
	"github.com/vion-runtime/vion/internal/telegramtest"
)

func TestVisible(t *testing.T) {
	for in, want := range map[string]string{
		"plain\n\tтекст 😀 ⚠️":  "plain\n\tтекст 😀 ⚠️",
		"a\u202Eb\u2066c":      "a⟨U+202E⟩b⟨U+2066⟩c",
		"\x1b[2K\r\x00\u0085":  "⟨U+001B⟩[2K⟨U+000D⟩⟨U+0000⟩⟨U+0085⟩",
		"a\u200Bb\U000E0041":   "a⟨U+200B⟩b⟨U+E0041⟩",
		"\u3164\u2028\u0333":   "⟨U+3164⟩⟨U+2028⟩⟨U+0333⟩",
		"caf\xe9 \uFFFD \xf0😀": "caf⟨0xE9⟩ \uFFFD ⟨0xF0⟩😀",
	} {
		assert.Equal(t, want, visible(in))
	}
}

func TestEveryMessageFitsAndLosesNothing(t *testing.T) {
	s := telegramtest.New(t)
	text := func(most int) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			piece := rapid.OneOf(rapid.StringN(1, 3, -1), rapid.SampledFrom([]string{"😀", "\xff", "/a\n", "\u202E"})).Draw(t, "piece")
			return strings.Repeat(piece, rapid.IntRange(0, most).Draw(t, "times")) + "."
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		c := config(s, "shop")
		c.Deployment += text(200).Draw(t, "name")
		m := Message{
			Title: text(2000).Draw(t, "title"), Verbatim: text(5000).Draw(t, "action"), Footer: text(2000).Draw(t, "footer"),
			Checkpoint: strings.Repeat("n", rapid.SampledFrom([]int{0, 0, 1990, 5000}).Draw(t, "origin")) + checkpoint,
		}
		fact := Fact{text(80).Draw(t, "label"), text(2000).Draw(t, "value")}
		for range rapid.SampledFrom([]int{0, 1, 4, 120}).Draw(t, "facts") {
			m.Facts = append(m.Facts, fact)
		}
		files := len(s.Documents())
		_, err := New(c).Send(t.Context(), m)
		require.NoError(t, err)

		all := s.Messages()
		sent := all[len(all)-1]
		assert.LessOrEqual(t, units(sent.Text), maxText)
		assert.Contains(t, sent.Text, "Deployment: shop")
		if len(m.Checkpoint) <= maxCheckpoint {
			assert.Contains(t, sent.Styled("pre"), m.Checkpoint)
		}
		delivered := sent.Text
		if attached := s.Documents()[files:]; len(attached) > 0 {
			delivered += attached[0].Content
		} else {
			assert.Contains(t, sent.Styled("pre"), visible(m.Verbatim))
		}
		for _, part := range []string{visibleLine(m.Title), visible(m.Verbatim), visible(m.Footer), m.Checkpoint} {
			assert.True(t, strings.Contains(delivered, part))
		}
		assert.GreaterOrEqual(t, strings.Count(delivered, visibleLine(fact.Value)), len(m.Facts))
	})
}

func TestAMessageAtTheLimitNeedsNoFile(t *testing.T) {
	bot := New(config(telegramtest.New(t), "shop"))
	room := maxText - len("Deployment: shop\n\n")
	p, file := bot.render(Message{Verbatim: strings.Repeat("x", room)})
	assert.Equal(t, maxText, p.length)
	assert.Nil(t, file)
	_, file = bot.render(Message{Verbatim: strings.Repeat("x", room+1)})
	assert.NotNil(t, file)
}

func FuzzText(f *testing.F) {
	f.Add("/Status@bot  My Shop 😀\xff", "my shop", uint8(5))
	f.Fuzz(func(t *testing.T, text, deployment string, limit uint8) {
		shown := visible(text)
		assert.True(t, utf8.ValidString(shown))
		assert.False(t, strings.ContainsFunc(shown, hidden))
		short := clip(shown, int(limit)+1)
		assert.LessOrEqual(t, units(short), int(limit)+1)
		assert.True(t, strings.HasPrefix(shown, strings.TrimSuffix(short, "…")))

		name, _, args := parseCommand(text)
		assert.True(t, name == "" || isWord(name))
		rest, _ := cutName(args, deployment)
		assert.Contains(t, text, rest)
	})
}
