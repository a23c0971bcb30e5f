package draft

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/deployment"
	"github.com/vion-runtime/vion/internal/durable"
)

// Snapshot writes a law's texts and a checkpoint into a new folder within parent, named after the time. It lists the files.
func Snapshot(parent string, docs constitution.Documents, checkpoint []byte, now time.Time) (dir string, files []string, err error) {
	if err := durable.MkdirAll(parent, 0o755); err != nil {
		return "", nil, err
	}
	name := filepath.Join(parent, now.UTC().Format("2006-01-02T15-04-05Z"))
	dir = name
	for n := 2; ; n++ {
		if err = os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			break
		}
		dir = fmt.Sprintf("%s-%d", name, n)
	}
	if err != nil {
		return "", nil, err
	}
	// The checkpoint comes last, so a folder that has one is whole.
	all := append([]constitution.Source{docs.Constitution, docs.Identity}, docs.Modules...)
	for i, s := range append(all, constitution.Source{Path: "checkpoint", Text: string(checkpoint)}) {
		file := filepath.FromSlash(s.Path)
		if _, module, _ := strings.Cut(s.Path, ":"); s.BuiltIn() {
			file = filepath.Join("built-in", module+".md")
		} else if !filepath.IsLocal(file) {
			file = filepath.Join("outside", fmt.Sprint(i), filepath.Base(file))
		}
		if err := deployment.WriteDocument(filepath.Join(dir, file), s.Text); err != nil {
			return "", nil, errors.Join(err, os.RemoveAll(dir))
		}
		files = append(files, filepath.ToSlash(file))
	}
	return dir, files, nil
}
