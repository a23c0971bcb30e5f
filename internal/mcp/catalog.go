package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// maxCatalog bounds the bytes of one server's definitions.
	maxCatalog = 64 << 20
	// maxUnlisted bounds the number, and the length, of the names that are remembered only because a client called them.
	maxUnlisted = 1024
	// listTime is how long the server has to give its whole list when the proxy asks.
	listTime = 20 * time.Second
	// ownPrefix starts the id of each request that the proxy makes itself.
	ownPrefix = "vion-"
)

// An asker sends the server a request and returns its response.
type asker func(ctx context.Context, request *message) (*message, error)

// A catalog holds the server's tools as it last listed them.
type catalog struct {
	mu    sync.Mutex
	tools map[string]listed
	size  int
	// listing counts the lists that were begun, and changes the times that the server said its list had changed.
	listing, changes int
	// fetched is one more than changes was when the proxy last asked for the whole list.
	fetched int
}

type listed struct {
	definition       []byte
	listing, changes int
}

// learn takes in one page of a list.
func (c *catalog) learn(result gjson.Result, first bool) *fault {
	var tools gjson.Result
	if f := pick(result, field{"tools", &tools}); f != nil || !tools.IsArray() {
		return f
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if first {
		c.listing++
	}
	for _, tool := range tools.Array() {
		var name gjson.Result
		if f := pick(tool, field{"name", &name}); f != nil {
			return f
		}
		old, definition := c.tools[name.Str], canonical(tool.Raw)
		// The model reads both of two tools with one name, so neither may hide the other.
		if old.definition != nil && old.listing == c.listing {
			if bytes.Contains(old.definition, definition) {
				definition = old.definition
			} else {
				definition = fmt.Appendf(nil, "[%s,%s]", old.definition, definition)
			}
		}
		if c.size+len(definition)-len(old.definition) > maxCatalog {
			return faultf(codeInternal, "the server's tool definitions are larger than %d MB", maxCatalog>>20)
		}
		c.size += len(definition) - len(old.definition)
		c.tools[strings.Clone(name.Str)] = listed{definition, c.listing, c.changes}
	}
	return nil
}

// unlisted notes that a tool has neither a definition nor a pin, so that its next call need not look.
func (c *catalog) unlisted(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.tools[name]; !known && len(c.tools) < maxUnlisted && len(name) <= maxUnlisted {
		c.tools[strings.Clone(name)] = listed{changes: c.changes}
	}
}

func (c *catalog) changed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes++
}

// lookup returns a tool's definition, or nil, and whether asking the server would tell no more.
func (c *catalog) lookup(name string) (definition []byte, current bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tool, known := c.tools[name]
	return tool.definition, known && tool.changes == c.changes || c.fetched == c.changes+1
}

// define gives a call the definition of its tool. That is the one that the client was shown,
// unless the server has announced a change since, or the client calls a pinned tool without having listed it.
func (s *session) define(f *flight, ask asker) error {
	var current bool
	if f.call.Definition, current = s.catalog.lookup(f.name.Str); current {
		return nil
	}
	pinned, same, err := s.Gov.Pinned(f.ctx, f.call)
	switch shown := f.call.Definition != nil; {
	case err != nil:
		return nil // the verdict will say what is wrong with the ledger
	case !shown && !pinned:
		s.catalog.unlisted(f.name.Str)
		return nil
	case shown && pinned && !same:
		return nil // changing it back does not undo what the model has read
	}
	if err := s.catalog.fetch(f, ask); err != nil {
		return err
	}
	f.call.Definition, _ = s.catalog.lookup(f.name.Str)
	return nil
}

// fetch asks for every page of the list, in the generation of the call that needs it.
func (c *catalog) fetch(f *flight, ask asker) error {
	ctx, cancel := context.WithTimeoutCause(f.ctx, listTime, fmt.Errorf("the server did not list its tools within %v", listTime))
	defer cancel()
	c.mu.Lock()
	changes := c.changes
	c.mu.Unlock()
	var meta []string
	f.meta.ForEach(func(key, value gjson.Result) bool {
		if strings.HasPrefix(key.Str, "io.modelcontextprotocol/") {
			meta = append(meta, key.Raw+":"+value.Raw)
		}
		return true
	})
	for cursor := ""; ; {
		request, _ := parseClient(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":"%s%s","method":%q,"params":{%s"_meta":{%s}}}`,
			ownPrefix, rand.Text(), listTools, cursor, strings.Join(meta, ",")))
		page, err := ask(ctx, request)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return err
		case !page.result.IsObject():
			return errors.New("the server answered " + listTools + " with an error")
		}
		if f := c.learn(page.result, cursor == ""); f != nil {
			return errors.New(f.why)
		}
		next := page.result.Get("nextCursor")
		if next.Type != gjson.String || cursor == `"cursor":`+next.Raw+"," {
			break
		}
		cursor = `"cursor":` + next.Raw + ","
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fetched = changes + 1
	return nil
}
