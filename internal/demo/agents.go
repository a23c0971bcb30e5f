package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/prose"
	"github.com/vion-runtime/vion/orchestrator"
)

// notes are the knowledge base that the research agent searches.
var notes = [][2]string{
	{"delivery.txt", "Delivery within the city takes one day.\nDelivery abroad takes a week.\n"},
	{"returns.txt", "Returns are free for 30 days.\n"},
}

// A shop is the folder that the agents work in.
type shop struct {
	dir string
	// busy is told when the research agent has begun a search that never ends.
	busy chan struct{}
}

func (s *shop) stock() error {
	if err := os.MkdirAll(filepath.Join(s.dir, "notes"), 0o755); err != nil {
		return err
	}
	for _, note := range notes {
		if err := os.WriteFile(filepath.Join(s.dir, "notes", note[0]), []byte(note[1]), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// research looks for the task's last word in the notes, asking before each file that it reads.
func (s *shop) research(ctx context.Context, task string) (string, error) {
	words := strings.Fields(task)
	wanted := words[len(words)-1]
	var found []string
	for _, note := range notes {
		path := filepath.Join("notes", note[0])
		args, _ := json.Marshal(map[string]string{"path": path})
		if err := orchestrator.Check(ctx, effect.Action{Tool: "read_file", Args: args}); err != nil {
			return "", err
		}
		text, err := os.ReadFile(filepath.Join(s.dir, path))
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(string(text)) {
			if strings.Contains(strings.ToLower(line), wanted) {
				found = append(found, note[0]+": "+line)
			}
		}
	}
	if len(found) == 0 {
		// Like many an agent, it does not know when to give up.
		s.busy <- struct{}{}
		<-ctx.Done()
	}
	return strings.Join(found, ""), ctx.Err()
}

// pay enters a payment in the shop's books.
func (s *shop) pay(_ context.Context, task string) (string, error) {
	amounts := prose.Amounts(task)
	if len(amounts) != 1 {
		return "", errors.New("the task must name one amount")
	}
	books, err := os.OpenFile(s.books(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintln(books, amounts[0])
	return fmt.Sprintf("Paid %v, and entered it in payments.txt.", amounts[0]), errors.Join(err, books.Close())
}

func (s *shop) books() string { return filepath.Join(s.dir, "payments.txt") }
