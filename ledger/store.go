package ledger

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/vion-runtime/vion/internal/durable"
)

// A store keeps the bytes of the ledger. Every method but Stat and ReadAt is
// called by one goroutine at a time, and those that write are called under the lock.
type store interface {
	// Lock excludes every other writer until Unlock, or returns ErrBusy after wait.
	Lock(ctx context.Context, wait time.Duration) error
	Unlock()
	// Stat describes what is stored now, even if that is no longer what is open.
	// It returns the zero version if nothing is.
	Stat() (version, error)
	// Reopen turns to what is stored now, or returns ErrMissing.
	Reopen() error
	io.ReaderAt
	// Append adds bytes at the end. After an error any prefix of them may be there.
	Append(lines []byte) error
	// Truncate drops everything from size on.
	Truncate(size int64) error
	// Sync makes all earlier changes durable, whoever made them. After an error
	// the changes since the last Sync may be readable and yet be lost in a crash.
	Sync() error
	Close() error
}

// A version tells one state of the stored bytes from another without reading them.
type version struct {
	file     fs.FileInfo // nil if there is none
	size     int64
	modified int64
}

func (v version) sameFile(w version) bool {
	if v.file == nil || w.file == nil {
		return v.file == w.file
	}
	return os.SameFile(v.file, w.file)
}

func (v version) equal(w version) bool {
	return v.size == w.size && v.modified == w.modified && v.sameFile(w)
}

func versionOf(info fs.FileInfo, err error) (version, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return version{}, nil
	}
	if err != nil {
		return version{}, err
	}
	os.SameFile(info, info) // Windows looks a file's identity up on first use; it must be now
	return version{info, info.Size(), info.ModTime().UnixNano()}, nil
}

// openLedger opens a ledger file and describes it.
func openLedger(path string, flag int) (*os.File, version, error) {
	f, err := os.OpenFile(path, flag, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, version{}, fmt.Errorf("%s: %w", path, ErrMissing)
	}
	if err != nil {
		return nil, version{}, err
	}
	v, err := versionOf(f.Stat())
	if err != nil {
		f.Close()
		return nil, version{}, err
	}
	return f, v, nil
}

// fileStore is a store on a local file system.
type fileStore struct {
	path, dir string
	lock      *durable.Lock
	file      *os.File
}

func newFileStore(o *Options) *fileStore {
	return &fileStore{path: o.Path, dir: o.Dir, lock: durable.NewLock(filepath.Join(o.Dir, lockFile))}
}

func (s *fileStore) Lock(ctx context.Context, wait time.Duration) error {
	err := s.lock.Acquire(ctx, wait)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// The folder holds nothing that cannot be rebuilt, so a ledger may arrive without it.
	if v, _ := s.Stat(); v.file == nil {
		return damaged(1, causeDeleted)
	}
	if err := durable.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return s.lock.Acquire(ctx, wait)
}

func (s *fileStore) Reopen() error {
	f, _, err := openLedger(s.path, os.O_RDWR|os.O_APPEND)
	if err == nil {
		_ = s.closeFile() // all that it held was synced
		s.file = f
	}
	return err
}

func (s *fileStore) Append(lines []byte) error {
	_, err := s.file.Write(lines)
	return err
}

func (s *fileStore) Close() error {
	s.lock.Close()
	return s.closeFile()
}

func (s *fileStore) closeFile() error {
	f := s.file
	if s.file = nil; f == nil {
		return nil
	}
	return f.Close()
}

func (s *fileStore) Unlock()                                { s.lock.Release() }
func (s *fileStore) Stat() (version, error)                 { return versionOf(os.Stat(s.path)) }
func (s *fileStore) ReadAt(b []byte, at int64) (int, error) { return s.file.ReadAt(b, at) }
func (s *fileStore) Truncate(size int64) error              { return os.Truncate(s.path, size) }
func (s *fileStore) Sync() error                            { return durable.SyncData(s.file) }
