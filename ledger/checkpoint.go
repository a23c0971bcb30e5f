package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/vion-runtime/vion/internal/durable"
)

// Checkpoint signs the number of entries and their Merkle root, as a C2SP
// tlog-checkpoint, and keeps a copy in Dir. It refuses a ledger that does not
// extend the last checkpoint, and returns ErrNoKey without the key in force.
func (l *Ledger) Checkpoint(ctx context.Context) (signed []byte, err error) {
	err = l.exclusive(ctx, func() error {
		if !l.keyed() {
			return ErrNoKey
		}
		if err := l.checkExtendsLast(); err != nil {
			return err
		}
		// A checkpoint must never cover bytes that a crash can take back.
		if err := l.store.Sync(); err != nil {
			return err
		}
		if signed, err = l.key.sign(&l.chain); err != nil {
			return err
		}
		if err := durable.WriteFile(l.side.path(checkpointFile), signed, 0o600); err != nil {
			return err
		}
		root := l.chain.tree.Root()
		_ = l.side.replace(signedFile, signedLabel, append(l.chain.mark().append(nil), root[:]...)) // it only saves time
		return nil
	})
	if err != nil {
		return nil, err
	}
	return signed, nil
}

func (k *Key) sign(c *chain) ([]byte, error) {
	signer, err := note.NewSigner(k.signer)
	if err != nil {
		return nil, fmt.Errorf("the signing key is garbled: %w", err)
	}
	return note.Sign(&note.Note{Text: fmt.Sprintf("%s\n%d\n%s\n", c.Origin, c.Seq, c.tree.Root())}, signer)
}

func (l *Ledger) checkExtendsLast() error {
	last, err := l.side.readCheckpoint()
	if len(last) == 0 {
		return err
	}
	// A line's hash covers every line before it, so where we noted which line the
	// checkpoint ended on, finding that line in our chain is proof enough.
	if r := l.side.open(signedFile, signedLabel); r != nil {
		m := readMark(r)
		if m.origin == l.chain.Origin && m.Seq == last[0].seq && m.Seq <= l.chain.Seq && bytes.Equal(r.Rest, last[0].hash[:]) {
			if intact, err := endsAt(l.store, m.Position); intact || err != nil {
				return err
			}
		}
	}
	return new(chain).extend(l.store, l.chain.Offset, l.floor.anchors(last, sourceSelf), nil)
}

// readCheckpoint returns the checkpoint kept in Dir, if there is one.
func (s *side) readCheckpoint() ([]anchor, error) {
	text, err := os.ReadFile(s.path(checkpointFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	found := findCheckpoints(text)
	if err == nil && len(found) == 0 {
		err = damaged(1, "%s no longer holds a checkpoint", s.path(checkpointFile))
	}
	return found, err
}

// findCheckpoints picks the checkpoints out of a text, such as a chat that was
// copied with other messages, indentation and other line endings. It checks no
// signature.
func findCheckpoints(text []byte) (found []anchor) {
	var lines [][]string // the words of each line that has any
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if words := strings.Fields(strings.ReplaceAll(line, "`", " ")); len(words) > 0 {
			if words[0] == ">" {
				words = words[1:]
			}
			if len(words) > 0 {
				lines = append(lines, words)
			}
		}
	}
	for i := 0; i+3 < len(lines); i++ {
		origin, size, root, signature := lines[i][len(lines[i])-1], lines[i+1], lines[i+2], lines[i+3]
		if len(signature) < 3 || signature[0] != "—" || len(size) != 1 || len(root) != 1 {
			continue
		}
		seq, sizeErr := strconv.ParseUint(size[0], 10, 40)
		hash, rootErr := tlog.ParseHash(root[0])
		if sizeErr != nil || rootErr != nil || seq == 0 {
			continue
		}
		signed := fmt.Appendf(nil, "%s\n%s\n%s\n\n", origin, size[0], root[0])
		for _, words := range lines[i+3:] { // witnesses may have added theirs
			if len(words) < 3 || words[0] != "—" {
				break
			}
			signed = fmt.Appendf(signed, "— %s %s\n", words[1], words[2])
			if len(signed) > 16<<10 {
				break
			}
		}
		found = append(found, anchor{source: "the checkpoint", origin: origin, seq: seq, hash: hash, isRoot: true, signed: signed})
	}
	return found
}

func signedBy(signed []byte, verifier string) bool {
	v, err := note.NewVerifier(verifier)
	if err == nil {
		_, err = note.Open(signed, note.VerifierList(v))
	}
	return err == nil
}
