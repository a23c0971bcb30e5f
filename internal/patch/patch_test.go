package patch

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func describe(changes []Change) string {
	var lines []string
	for _, c := range changes {
		line := c.Verb.String() + " " + c.Name
		if c.Doubtful {
			line += "?"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestChanges(t *testing.T) {
	for _, c := range []struct {
		text  string
		strip int
		want  string
	}{
		{"--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n--- a/y\n+++ /dev/null\n", Prefixes, "write x; delete y"},
		{"--- old/d/x\n+++ new/d/x\n", 1, "write d/x"},
		{"--- a/x 2030-01-01 10:00:00\n+++ a/x 2030-01-01 10:00:00\n", 0, "write a/x"},
		{"  --- a/x\n  +++ b/x\n", 1, "write x"},
		{"*** a/x\n--- b/x\n***************\n*** 1 ****\n--- 1 ----\n", 1, "write x"},
		{"diff --git a/x b/y\nrename from x\nrename to y\n", 1, "write y; read x; delete x; write y"},
		{"--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n--- a/y\n+++ b/y\n *** Delete File: z\n", 1, "write x; write y?; delete z?"},
		{Start + "\n*** Update File: x\n@@\n *** Delete File: y\n--- a/z\n+++ b/z\n*** Delete File: w\n", Prefixes, "write x; delete y?; write z?; delete w"},
		{Start + "\n  *** Delete File: x\n", Prefixes, "delete x"},
	} {
		assert.Equal(t, c.want, describe(Changes(c.text, c.strip)), c.text)
	}
}

func FuzzChanges(f *testing.F) {
	f.Add("--- a\n+++ b\n@@ -1,2 +1 @@\nrename from a\nrename to \"b\"\ndiff --git a b/c", 1)
	f.Fuzz(func(t *testing.T, text string, strip int) {
		assert.LessOrEqual(t, len(Changes(text, strip)), 3*(strings.Count(text, "\n")+1))
	})
}
