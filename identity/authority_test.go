package identity

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/prose"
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

func TestLineOfWork(t *testing.T) {
	for _, c := range []struct {
		permissions, task string
		want              Outcome
	}{
		{"Update stock counts:WRITE", "set the count for SKU 902 to 36", Granted},
		{"Update stock counts:READ", "set the count for SKU 902 to 36", Ungranted},
		{"Update stock counts with approval:WRITE", "set the count for SKU 902 to 36", Unclear},
		{"Update stock counts:WRITE", "delete the count for SKU 902", Ungranted},
		{"Keep the harvest diary:WRITE", "log today's sowing", Granted},
		{"Start and stop irrigation:EXECUTE", "water the tomatoes", Granted},
		{"Water the plants:EXECUTE", "harvest the plants", Unclear},
		{"Boost posts:EXECUTE", "promote the post for $200", Granted},
		{"Order tracking:EXECUTE", "order a courier for $20", Unclear},
		{"Record donations:WRITE", "pay Joe $20", Ungranted},
		{"Read tickets:READ", "show the widgets", Granted},
		{"Read tickets except billing:READ", "show the widgets", Unclear},
		{"Monitor the cluster:READ", "pull the rug from under the cluster", Unclear},
		{"Travel policy:READ|Prepare itineraries:WRITE", "rewrite the travel policy", Unclear},
		{"Travel policy:READ|Anything:WRITE", "rewrite the travel policy", Granted},
		{"Update claims:WRITE|Reject claims:DENIED", "mark the claim as declined", Unclear},
		{"Email candidates:EXECUTE|Make job offers:DENIED", "tell the candidate she has the job", Unclear},
	} {
		assert.Equal(t, c.want, authorityOf(c.permissions).Judge(&prose.Task(c.task)[0]).Outcome, "%s: %s", c.permissions, c.task)
	}
}

func TestLineOfWorkAdmitsNoTool(t *testing.T) {
	e := prose.ToolName("list_widgets")[0]
	e.Via = "list_widgets"
	assert.Equal(t, Unclear, authorityOf("Read tickets:READ").Judge(&e).Outcome)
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
