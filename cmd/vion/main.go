// Command vion is a constitutional runtime for AI agents.
package main

import (
	"os"

	"github.com/vion-runtime/vion/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
