// Floor is the least that a durable hook can do: it reads its input, and then
// locks a file, appends so many bytes and syncs. Usage: floor FILE BYTES
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/gofrs/flock"

	"github.com/vion-runtime/vion/internal/durable"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "floor:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: floor FILE BYTES")
	}
	size, err := strconv.ParseUint(args[1], 10, 24)
	if err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	lock := flock.New(args[0])
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	f, err := os.OpenFile(args[0], os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if _, err := f.Write(make([]byte, size)); err != nil {
		return err
	}
	return durable.SyncData(f)
}
