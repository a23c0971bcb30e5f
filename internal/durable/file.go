// Package durable changes files so that a crash leaves either the old or the
// new content, and locks them among processes.
package durable

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// WriteFile replaces path with data. On a nil return the file survives a power
// cut; on an error path holds either what it held or all of data.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return WriteFrom(path, bytes.NewReader(data), perm)
}

// WriteFrom is WriteFile for content that is read from r.
func WriteFrom(path string, r io.Reader, perm fs.FileMode) error {
	dir := filepath.Dir(path)
	f, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	_, err = io.Copy(f, r)
	if err = errors.Join(err, f.Chmod(perm), f.Sync(), f.Close()); err == nil {
		err = changeDir(dir, func() error { return os.Rename(f.Name(), path) })
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// MkdirAll is os.MkdirAll whose new folders survive a power cut.
func MkdirAll(path string, perm fs.FileMode) error {
	path = filepath.Clean(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(path)
	if parent != path {
		if err := MkdirAll(parent, perm); err != nil {
			return err
		}
	}
	return changeDir(parent, func() error { return os.MkdirAll(path, perm) })
}

// Remove deletes a file so that a power cut cannot bring it back. A file that
// is already gone is no error.
func Remove(path string) error {
	err := changeDir(filepath.Dir(path), func() error { return os.Remove(path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Link is os.Link whose new name survives a power cut.
func Link(existing, path string) error {
	return changeDir(filepath.Dir(path), func() error { return os.Link(existing, path) })
}

// changeDir runs change and syncs dir. The folder is opened first because Linux
// reports a write-back error only to descriptors that were open at the time.
func changeDir(dir string, change func() error) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return change()
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	if err := change(); err != nil {
		return err
	}
	return d.Sync()
}

// Mkdir is os.Mkdir whose new folder survives a power cut.
func Mkdir(path string, perm fs.FileMode) error {
	return changeDir(filepath.Dir(path), func() error { return os.Mkdir(path, perm) })
}
