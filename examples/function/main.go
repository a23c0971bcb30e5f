// This example governs a Go function that returns a type of its own.
//
//	vion init
//	go run . search the catalogue for Darwin
//	go run . delete the catalogue
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/vion-runtime/vion/orchestrator"
)

type book struct{ Title, Author string }

var catalogue = []book{
	{"On the Origin of Species", "Darwin"},
	{"The Voyage of the Beagle", "Darwin"},
	{"Frankenstein", "Shelley"},
}

// findBooks knows nothing of vion.
func findBooks(_ context.Context, task string) (found []book, err error) {
	for _, b := range catalogue {
		if strings.Contains(task, b.Author) {
			found = append(found, b)
		}
	}
	return found, nil
}

func run(ctx context.Context, task string) error {
	gov, err := orchestrator.Open("")
	if err != nil {
		return err
	}
	defer gov.Close()

	agent := orchestrator.Govern(gov, "VION-RSC-001", findBooks)
	result, err := agent.Run(ctx, orchestrator.Command{Token: gov.Token(), Task: task, Live: true})
	for _, b := range result.Output {
		fmt.Println(b.Title)
	}
	return err
}

func main() {
	if err := run(context.Background(), strings.Join(os.Args[1:], " ")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
