package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/vion-runtime/vion/orchestrator"
)

// roundLife is how long a person may take over a server's question. A later retry is a new call.
const roundLife = time.Hour

// rounds remembers the calls that the server answered with input_required. Each
// may come back once, as the same call, without being charged or asked again.
type rounds struct {
	mu   sync.Mutex
	open []round
}

type round struct {
	key     [sha256.Size]byte
	verdict orchestrator.Verdict
	expires time.Time
}

func roundKey(call *orchestrator.Call, state string) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q", []string{call.Tool, string(call.Args), string(call.Definition), state}))
}

// suspend notes a call whose result asks for input.
func (r *rounds) suspend(f *flight, state string) {
	next := round{roundKey(&f.call, state), f.verdict, time.Now().Add(roundLife)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = append(r.open[max(0, len(r.open)+1-maxFlights):], next)
}

// resume returns the verdict of the round that f continues, or nil.
func (r *rounds) resume(f *flight) *orchestrator.Verdict {
	if !f.state.Exists() && !f.responses.Exists() {
		return nil
	}
	key, now := roundKey(&f.call, f.state.Str), time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.open, func(o round) bool { return o.key == key && now.Before(o.expires) })
	if i < 0 {
		return nil
	}
	verdict := r.open[i].verdict
	r.open = slices.Delete(r.open, i, i+1)
	return &verdict
}
