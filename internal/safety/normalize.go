package safety

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Each letter of lookalikes passes for the letter at the same place in plainLetters.
// The list is in code point order.
const (
	lookalikes   = "ıłɑɡɩɪɴʀʏʙʜʟΑΒΕΖΗΙΚΜΝΟΡΤΥΧαγεικνορτυχϳЅІЈАВЕКМНОРСТУХавекмнопрстухѕіјһӏԁԛԝոսօᴀᴄᴅᴇᴊᴋᴍᴏᴘᴛᴜᴠᴡᴢ‐‒–‘’“”−ꜱ"
	plainLetters = "ilagiinrybhlABEZHIKMNOPTYXayeikvoptuxjSIJABEKMHOPCTYXabekmhonpctyxsijhldqwnuoacdejkmoptuvwz---''\"\"-s"
)

var lookalikeRunes = []rune(lookalikes)

// Normalize gives text as a reader would see it, for matching and not for
// display. It applies Unicode's compatibility mappings, drops accents and
// invisible characters, spells out tag characters, and replaces letters that
// pass for Latin ones. Case is kept, and ASCII is returned as it is.
func Normalize(text string) string {
	if isASCII(text) {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	tagged := false
	for _, r := range norm.NFKD.String(text) {
		// Tag characters are invisible to people, but a model reads them as words of their own.
		if tag := r >= 0xE0020 && r <= 0xE007E; tag != tagged {
			tagged = tag
			b.WriteByte(' ')
		}
		switch {
		case r < utf8.RuneSelf:
			b.WriteByte(byte(r))
		case tagged:
			b.WriteByte(byte(r - 0xE0000))
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point):
		case unicode.IsSpace(r):
			b.WriteByte(' ')
		default:
			if i, ok := slices.BinarySearch(lookalikeRunes, r); ok {
				r = rune(plainLetters[i])
			}
			b.WriteRune(r)
		}
	}
	return norm.NFC.String(b.String())
}

func isASCII(text string) bool {
	var all byte
	for i := range len(text) {
		all |= text[i]
	}
	return all < utf8.RuneSelf
}
