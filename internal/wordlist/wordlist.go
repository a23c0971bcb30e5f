// Package wordlist looks a word up in a list that is written as one string, with a space between
// its words. Such a list costs nothing at start-up, and a look-up allocates nothing.
package wordlist

import "strings"

// Has reports whether word is one of the words of list.
func Has(list, word string) bool { return offset(list, word) >= 0 }

// Index gives the number of spaces before word in list, or -1 where it is absent.
func Index(list, word string) int {
	at := offset(list, word)
	if at < 0 {
		return -1
	}
	return strings.Count(list[:at], " ")
}

func offset(list, word string) int {
	for at := 0; word != ""; at++ {
		i := strings.Index(list[at:], word)
		if i < 0 || strings.Contains(word, " ") {
			break
		}
		if at += i; (at == 0 || list[at-1] == ' ') && (at+len(word) == len(list) || list[at+len(word)] == ' ') {
			return at
		}
	}
	return -1
}
