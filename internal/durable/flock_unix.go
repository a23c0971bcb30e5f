//go:build unix

package durable

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// A fileLock is flock on a file that stays open. gofrs/flock opens and closes
// the file each time, which right after a sync costs a tenth as much as the sync.
type fileLock struct {
	path string
	fd   int
	// opened describes the file behind fd, and is zero while there is none.
	opened unix.Stat_t
}

func newFileLock(path string) *fileLock { return &fileLock{path: path} }

func (l *fileLock) TryLock() (bool, error) {
	err := l.flock(unix.LOCK_EX | unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

func (l *fileLock) Lock() error { return l.flock(unix.LOCK_EX) }

func (l *fileLock) flock(how int) error {
	err := l.open()
	for again := err == nil; again; again = errors.Is(err, unix.EINTR) {
		err = unix.Flock(l.fd, how)
	}
	if err != nil && !errors.Is(err, unix.EWOULDBLOCK) {
		return &fs.PathError{Op: "lock", Path: l.path, Err: err}
	}
	return err
}

// open turns to the file that is at the path now: a lock on one that was replaced would exclude nobody.
func (l *fileLock) open() error {
	var now unix.Stat_t
	if l.opened.Ino != 0 && unix.Stat(l.path, &now) == nil && now.Ino == l.opened.Ino && now.Dev == l.opened.Dev {
		return nil
	}
	_ = l.Close() // it holds no lock
	fd, err := unix.Open(l.path, unix.O_CREAT|unix.O_RDONLY|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	l.fd = fd
	return unix.Fstat(fd, &l.opened)
}

func (l *fileLock) Unlock() error {
	if l.opened.Ino == 0 {
		return nil
	}
	return unix.Flock(l.fd, unix.LOCK_UN)
}

func (l *fileLock) Close() error {
	if l.opened.Ino == 0 {
		return nil
	}
	l.opened = unix.Stat_t{}
	return unix.Close(l.fd)
}
