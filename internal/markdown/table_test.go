package markdown

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
)

func outline(t *testing.T, d *Doc, err error) (blocks []string) {
	require.NoError(t, err)
	_ = ast.Walk(d.Root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch {
		case !entering || n.Type() != ast.TypeBlock:
		case d.Text(n) == "": // goldmark gives an empty cell no line
			blocks = append(blocks, n.Kind().String())
		default:
			blocks = append(blocks, fmt.Sprint(n.Kind(), " ", d.Line(n), " ", d.Text(n)))
		}
		return ast.WalkContinue, nil
	})
	return blocks
}

func TestTablesAreReadAsGoldmarkReadsThem(t *testing.T) {
	theirs := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	for _, text := range []string{
		sample,
		"Intro\nmore\na | b\n:-- | --:\n1 | 2\nalone\n\nafter\n",
		"| a |\n|:-:|\n| |\n| **x** \\| y |",
		"- item\n\n  | a | b |\n  |---|---|\n  |\t1\t|   |\n> | q |\n> | - |\n> | `r\\|s` |\n",
		"| a |\n|---|---|\n| 1 | 2 |\n",
		"| a | b |\n|---|\n| 1 |\n",
		"a | b\n-- | x\n`c\\|d`\n",
		"a\n| : |\nb\n- - |\n",
	} {
		want, err := parse(theirs, "VION.md", text)
		got, ourErr := Parse("VION.md", text)
		assert.Equal(t, outline(t, want, err), outline(t, got, ourErr), text)
	}
}

func TestCellsBeyondTheHeaderAreKept(t *testing.T) {
	d, err := Parse("VION.md", "| a |\n|---|\n| 1 | never delete |\n")
	require.NoError(t, err)
	assert.Equal(t, "a 1 never delete", d.Text(d.Root))
}
