package identity

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vion-runtime/vion/constitution/effect"
)

func authorityOf(list string) *Authority {
	var permissions []Permission
	for item := range strings.SplitSeq(list, "|") {
		text, level, _ := strings.Cut(item, ":")
		n := slices.Index([]string{"DENIED", "ASK", "READ", "WRITE", "EXECUTE"}, level)
		permissions = append(permissions, Permission{Item: Item{Text: text}, Level: Level(n)})
	}
	return NewAuthority(permissions)
}

func TestAuthorityOverToolEffects(t *testing.T) {
	file := effect.Effect{Verb: effect.Read, Kind: effect.File, Target: "/w/src/a.go", Marks: effect.Workspace}
	secret, write, remove := file, file, file
	secret.Marks, write.Verb, remove.Verb = effect.Secret, effect.Write, effect.Delete
	for _, c := range []struct {
		permissions string
		e           effect.Effect
		want        Outcome
	}{
		{"Authorized file read:READ", file, Granted},
		{"Authorized file read:READ", secret, Ungranted},
		{"Authorized file read:READ", write, Ungranted},
		{"Authorized file write:WRITE", write, Granted},
		{"Authorized file write:WRITE", remove, Ungranted},
		{"Edit `src/**`:WRITE", write, Granted},
		{"Edit `docs/**`:WRITE", write, Unclear},
		{"Anything:READ", secret, Granted},
		{"Anything:EXECUTE", remove, Granted},
		{"Anything:EXECUTE|Delete files:ASK", remove, Asked},
		{"Anything:EXECUTE", effect.Effect{Verb: effect.Unknown}, Unclear},
		{"Web search:EXECUTE", effect.Effect{Verb: effect.Read, Kind: effect.Host, Marks: effect.External}, Granted},
		{"Web search:EXECUTE", file, Unclear},
		{"Run shell commands:EXECUTE", effect.Effect{Verb: effect.Execute, Kind: effect.Program, Target: "make"}, Granted},
		{"Anything:EXECUTE|Writing to external systems:DENIED", effect.Effect{Verb: effect.Send, Kind: effect.Host, Marks: effect.External}, Forbidden},
	} {
		assert.Equal(t, c.want, authorityOf(c.permissions).Judge(&c.e).Outcome, "%s: %v", c.permissions, c.e)
	}
}
