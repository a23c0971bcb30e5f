package durable

import "github.com/gofrs/flock"

type fileLock = flock.Flock

func newFileLock(path string) *fileLock { return flock.New(path) }
