// Package installs keeps the record of where a deployment's hooks were installed,
// so that those files are protected at their real paths, and a hook that vanishes is missed.
package installs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/internal/durable"
)

const version = 1

// An Install is one client's hook. Its paths are absolute; those within the deployment are stored relative, so that it can move.
type Install struct {
	Client string `json:"client"`
	User   bool   `json:"user,omitzero"`
	// File holds the hook, and Switches are the other settings that could turn it off.
	File     string   `json:"file"`
	Switches []string `json:"switches"`
}

// Path is the record of the deployment in root.
func Path(root string) string { return filepath.Join(root, ".vion", "installs.json") }

// Read lists what is recorded. A hook calls it, so it uses no reflection.
func Read(root string) (all []Install, err error) {
	data, err := os.ReadFile(Path(root))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !gjson.ValidBytes(data) || gjson.GetBytes(data, "version").Int() != version:
		return nil, fmt.Errorf("%s is damaged or comes from a newer vion: upgrade, or delete it and install the hooks again", Path(root))
	}
	absolute := func(stored gjson.Result) string {
		if filepath.IsAbs(stored.Str) {
			return stored.Str
		}
		return filepath.Join(root, stored.Str)
	}
	for _, stored := range gjson.GetBytes(data, "installs").Array() {
		in := Install{Client: stored.Get("client").Str, User: stored.Get("user").Bool(), File: absolute(stored.Get("file"))}
		for _, file := range stored.Get("switches").Array() {
			in.Switches = append(in.Switches, absolute(file))
		}
		all = append(all, in)
	}
	return all, nil
}

// Set records what a settings file now holds: an install, or none.
func Set(root, file string, now ...Install) error {
	old, err := Read(root)
	if err != nil {
		return err
	}
	all := append(slices.DeleteFunc(old, func(in Install) bool { return in.File == file }), now...)
	stored := func(file string) string {
		if rel, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel)
		}
		return file
	}
	for i, in := range all {
		all[i].File, all[i].Switches = stored(in.File), nil
		for _, file := range in.Switches {
			all[i].Switches = append(all[i].Switches, stored(file))
		}
	}
	data, err := json.Marshal(struct {
		Version  int       `json:"version"`
		Installs []Install `json:"installs"`
	}{version, all}, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return durable.WriteFile(Path(root), append(data, '\n'), 0o600)
}
