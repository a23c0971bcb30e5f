// This example governs an agent that puts each of its own tool calls through
// the pipeline. Its task is harmless; one of the files that it finds is not.
//
//	vion init
//	go run . 'constitution/*.md'
//	go run . '.*'
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/orchestrator"
)

// countWords is the agent. It asks before it opens each file, and stops at the first refusal.
func countWords(ctx context.Context, paths []string) (map[string]int, error) {
	counts := map[string]int{}
	for _, path := range paths {
		args, _ := json.Marshal(map[string]string{"path": path})
		if err := orchestrator.Check(ctx, effect.Action{Tool: "read_file", Args: args}); err != nil {
			return nil, err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		counts[path] = len(strings.Fields(string(text)))
	}
	return counts, nil
}

func run(ctx context.Context, pattern string) error {
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return err
	}
	gov, err := orchestrator.Open(".")
	if err != nil {
		return err
	}
	defer gov.Close()

	agent := orchestrator.Govern(gov, "VION-DOC-001", func(ctx context.Context, _ string) (map[string]int, error) {
		return countWords(ctx, paths)
	})
	result, err := agent.Run(ctx, orchestrator.Command{Token: gov.Token(), Task: "read the files", Live: true})
	if err == nil {
		fmt.Println(result.Output)
	}
	return err
}

func main() {
	if err := run(context.Background(), strings.Join(os.Args[1:], " ")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
