package orchestrator

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/deployment"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/internal/secrets"
)

// A reason quotes this many changed members of a definition, each from a little before its first difference.
const (
	maxChangesShown = 3
	changeLead      = 30
	changeLength    = 200
)

func pinOf(call *Call, known []string) entry.Pin {
	sum := sha256.Sum256(call.Definition)
	return entry.Pin{Tool: entry.Clip(secrets.Redact(call.Server+"/"+call.Tool, known...), 2*maxName), Digest: hex.EncodeToString(sum[:16])}
}

// Pinned reports whether the call's tool has a pin, and whether that is the call's Definition.
func (g *Governor) Pinned(ctx context.Context, call Call) (pinned, same bool, err error) {
	err = g.view(ctx, func(in *inForce, _ time.Time) {
		pin := pinOf(&call, in.secrets)
		digest := g.state.Pins[pin.Tool]
		pinned, same = digest != "", digest == pin.Digest
	})
	return pinned, same, err
}

// keepDefinition copies a definition that is new to a file, and adds to a PAUSE how it
// differs from the pinned one. The copies only explain: the digest in the ledger decides.
func (b *batch) keepDefinition(r *request) {
	pinned := b.state.Pins[r.Pin.Tool]
	if pinned == r.Pin.Digest || r.verdict.Status == constitution.Block {
		return
	}
	file := func(digest string) string { return b.g.deployment.Own("tools", digest+".json") }
	now, _ := jsontext.AppendFormat(nil, secrets.RedactJSON(r.call.Definition, r.shown.known...),
		jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)) // what is not JSON stays as it is
	err := deployment.WriteDocument(file(r.Pin.Digest), string(now)+"\n")
	if err != nil || pinned == "" || r.verdict.Status != constitution.Pause {
		return
	}
	if before, err := os.ReadFile(file(pinned)); err == nil {
		r.verdict.Reason += fmt.Sprintf("%s To see the whole change: diff %s/tools/%s.json %[2]s/tools/%[4]s.json",
			changedMembers(before, now), deployment.Folder, pinned, r.Pin.Digest)
	}
}

// changedMembers has a sentence for each member in which two JSON objects differ.
func changedMembers(before, after []byte) string {
	var was, is map[string]jsontext.Value
	if json.Unmarshal(before, &was) != nil || json.Unmarshal(after, &is) != nil {
		return ""
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(names)
	var changes []string
	for _, name := range slices.Compact(names) {
		a, b := was[name], is[name]
		_, _ = a.Compact(), b.Compact() // an absent member stays empty
		same := 0
		for same < min(len(a), len(b)) && a[same] == b[same] {
			same++
		}
		if same == len(a) && same == len(b) {
			continue
		}
		excerpt := func(v jsontext.Value) string {
			if len(v) == 0 {
				return "absent"
			}
			return entry.Clip(strings.ToValidUTF8(string(v[max(0, same-changeLead):]), ""), changeLength)
		}
		changes = append(changes, fmt.Sprintf(" Its %q was %s and is now %s.", entry.Clip(name, changeLead), excerpt(a), excerpt(b)))
	}
	return strings.Join(changes[:min(len(changes), maxChangesShown)], "")
}
