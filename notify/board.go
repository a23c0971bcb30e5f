package notify

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A board is the folder through which all of a user's processes share one bot.
// It is named by the version of this layout and a hash of API URL and token.
//
//	poll.lock          held by the one process that calls getUpdates
//	trouble            why its last call failed, if it did
//	members/ID.json    a deployment's name, chat and owners
//	members/ID.alive   locked, shared, by each of its listeners
//	members/ID.probe   locked by whoever is testing ID.alive
//	members/ID.busy    locked by the listener that is handling its updates
//	spool/KEY.ID       an update that waits for a deployment
//	done/KEY.ID        one that was handled, in case Telegram delivers it again
//
// The system drops a lock when its process dies, so nothing here goes stale.
type board string

// Telegram keeps an unconfirmed update for a day.
const doneLifetime = 48 * time.Hour

func (b *Bot) board(dir string) board {
	sum := sha256.Sum256([]byte(b.config.APIURL + "\n" + b.config.Token))
	return board(filepath.Join(dir, fmt.Sprintf("telegram-v1-%x", sum[:12])))
}

func (d board) path(parts ...string) string {
	return filepath.Join(string(d), filepath.Join(parts...))
}

func (d board) lock(parts ...string) *flock.Flock { return flock.New(d.path(parts...)) }

func (d board) create() error {
	for _, folder := range []string{"members", "spool", "done"} {
		if err := os.MkdirAll(d.path(folder), 0o700); err != nil {
			return fmt.Errorf("telegram: making the listeners' folder: %w", err)
		}
	}
	return nil
}

// put replaces a file in one step. A crash leaves its temporary file in done, which is pruned.
func (d board) put(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	f, err := os.CreateTemp(d.path("done"), "new-")
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// join makes a deployment known, and listening until the lock is closed.
func (d board) join(ctx context.Context, c Config) (*flock.Flock, error) {
	c.APIURL, c.Token = "", ""
	record, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	if err := d.put(d.path("members", c.ID+".json"), record); err != nil {
		return nil, err
	}
	alive := d.lock("members", c.ID+".alive")
	_, err = alive.TryRLockContext(ctx, time.Millisecond)
	return alive, err
}

// members gives every deployment that has ever listened, without API URL or token.
func (d board) members() ([]Config, error) {
	entries, err := os.ReadDir(d.path("members"))
	var all []Config
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			if c, ok := d.member(id); ok {
				all = append(all, c)
			}
		}
	}
	return all, err
}

func (d board) member(id string) (c Config, ok bool) {
	record, err := os.ReadFile(d.path("members", id+".json"))
	if err != nil || json.Unmarshal(record, &c) != nil || c.ID != id {
		return Config{}, false
	}
	return c, true
}

func (d board) listening(id string) bool {
	if !exists(d.path("members", id+".alive")) {
		return false
	}
	// Probes take turns, or one would take another for a listener. A probe
	// that was suspended in its turn is not waited for.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	turn := d.lock("members", id+".probe")
	_, _ = turn.TryLockContext(ctx, time.Millisecond)
	defer turn.Close()
	alive := d.lock("members", id+".alive")
	defer alive.Close()
	free, err := alive.TryLock()
	return err == nil && !free
}

// A letter is an update on its way to one deployment: a press or a command.
type letter struct {
	Received time.Time
	From     user
	Chat     chat
	Query    string   `json:",omitempty"`
	Press    *Press   `json:",omitempty"`
	Command  *Command `json:",omitempty"`
}

// post spools a letter, once however often its update is delivered.
func (d board) post(id string, u update, l letter) error {
	// The number keeps letters in order. It is not enough to know one again: Telegram restarts its numbers.
	whole, err := json.Marshal(u)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(whole)
	name := fmt.Sprintf("%020d-%x.%s", u.ID, sum[:8], id)
	// In this order, because a letter moves from the first to the second.
	if exists(d.path("spool", name)) || exists(d.path("done", name)) {
		return nil
	}
	l.Received = time.Now()
	content, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return d.put(d.path("spool", name), content)
}

// waiting gives the names of the spooled letters, oldest first, by deployment.
func (d board) waiting() (map[string][]string, error) {
	entries, err := os.ReadDir(d.path("spool"))
	names := map[string][]string{}
	for _, entry := range entries {
		if _, id, _ := strings.Cut(entry.Name(), "."); checkID(id) == nil {
			names[id] = append(names[id], entry.Name())
		}
	}
	return names, err
}

// read gives a letter that does nothing where the file is not one, so that it holds up no other.
func (d board) read(name string) (l letter, err error) {
	content, err := os.ReadFile(d.path("spool", name))
	if json.Unmarshal(content, &l) != nil {
		l = letter{}
	}
	return l, err
}

func (d board) finish(name string) error {
	return os.Rename(d.path("spool", name), d.path("done", name))
}

// prune forgets what Telegram can no longer repeat. What it misses waits for the next time.
func (d board) prune() {
	entries, _ := os.ReadDir(d.path("done"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > doneLifetime {
			_ = os.Remove(d.path("done", entry.Name()))
		}
	}
}

// announce tells the listeners that do not poll how polling goes. It is only
// advice: the poller's own handler is told directly.
func (d board) announce(trouble error) {
	if trouble == nil {
		_ = os.Remove(d.path("trouble"))
		return
	}
	_ = d.put(d.path("trouble"), []byte(trouble.Error()))
}

func (d board) announced() error {
	if text, _ := os.ReadFile(d.path("trouble")); len(text) > 0 {
		return errors.New(string(text))
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
