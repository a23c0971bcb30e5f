package draft

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/deployment"
	"github.com/vion-runtime/vion/internal/markdown"
)

const (
	moduleName  = "bootstrap.md"
	moduleTitle = "# From the agents' workspace\n"
	moduleIntro = moduleTitle + `
> Made by ` + "`vion world bootstrap`" + `, which replaces this file whole: change the sources, then run it again.
`
	// maxSources is how many files one bootstrap reads. Each is hashed whenever drift is looked for.
	maxSources = 256
)

// customary names are watched even where they are absent, so that adding one is drift too.
var customary = []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md", "SOUL.md", "TOOLS.md", "USER.md"}

// unread names are written for people, or by the agent itself, and so lay down no rules for it.
var unread = []string{
	"readme", "changelog", "changes", "history", "news", "release", "releases", "license", "licence", "copying", "notice", "authors",
	"contributors", "contributing", "maintainers", "code", "security", "support", "roadmap", "todo", "memory",
}

// A Bootstrap is a workspace's Markdown, compiled.
type Bootstrap struct {
	// Module is the path of the generated module, and Files holds its text and that of a VION.md that imports it.
	Module string
	Files  map[string]string
	// Read lists the files that were compiled, and Skipped those that a folder held besides.
	Read, Skipped []string
	// Watched lists the files whose later change is drift.
	Watched []string
	// Empty is set where no sentence reads as binding.
	Empty bool
}

// Compile reads files, and the Markdown at the top of folders, into a module of the law. Names are absolute.
func Compile(d *deployment.Deployment, docs constitution.Documents, names []string) (*Bootstrap, error) {
	b := &Bootstrap{Module: path.Join(path.Dir(docs.Constitution.Path), moduleName)}
	b.Files = map[string]string{b.Module: moduleIntro}
	switch i := slices.IndexFunc(docs.Modules, func(s constitution.Source) bool { return s.Path == b.Module }); {
	case i < 0:
		b.Files[docs.Constitution.Path] = withSection(docs.Constitution.Text, "## The agents' workspace\n\n- Import: `"+moduleName+"`\n")
	case !strings.HasPrefix(docs.Modules[i].Text, moduleTitle):
		return nil, fmt.Errorf("%s is a module of your own, which bootstrap would replace; give it another name", b.Module)
	}
	own := append(deployment.Files(docs), constitution.Source{Path: b.Module})
	isLaw := func(file os.FileInfo) bool {
		return slices.ContainsFunc(own, func(s constitution.Source) bool {
			info, err := os.Stat(d.Path(s.Path))
			return err == nil && os.SameFile(info, file)
		})
	}
	for _, name := range names {
		if err := b.gather(d, name, isLaw); err != nil {
			return nil, err
		}
	}
	if len(b.Read) > maxSources {
		return nil, fmt.Errorf("there are %d files, and the limit is %d; name the ones that hold rules", len(b.Read), maxSources)
	}
	b.Watched = append(b.Watched, b.Read...)
	return b, b.excerpt(d)
}

func (b *Bootstrap) gather(d *deployment.Deployment, name string, isLaw func(os.FileInfo) bool) error {
	// The deployment's folder is resolved, and the last name stays as the owner knows it.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
		name = filepath.Join(dir, filepath.Base(name))
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return err
	case isLaw(info):
		return fmt.Errorf("%s is part of the law already", d.Relative(name))
	case !info.IsDir():
		return b.take(d.Relative(name), info)
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file, lower := filepath.Join(name, entry.Name()), strings.ToLower(entry.Name())
		info, err := os.Stat(file)
		if err != nil || !info.Mode().IsRegular() || path.Ext(lower) != ".md" || lower[0] == '.' || isLaw(info) {
			continue
		}
		if first := lower[:strings.IndexAny(lower, "._-")]; slices.Contains(unread, first) && (first != "code" || strings.Contains(lower, "conduct")) {
			b.Skipped = append(b.Skipped, d.Relative(file))
		} else if err := b.take(d.Relative(file), info); err != nil {
			return err
		}
	}
	for _, absent := range customary {
		if _, err := os.Stat(filepath.Join(name, absent)); err != nil {
			b.Watched = append(b.Watched, d.Relative(filepath.Join(name, absent)))
		}
	}
	return nil
}

func (b *Bootstrap) take(name string, info os.FileInfo) error {
	if !info.Mode().IsRegular() || info.Size() > markdown.MaxSize {
		return fmt.Errorf("%s is not a text file of at most %d MB", name, markdown.MaxSize>>20)
	}
	if !slices.Contains(b.Read, name) {
		b.Read = append(b.Read, name)
	}
	return nil
}

func (b *Bootstrap) excerpt(d *deployment.Deployment) error {
	b.Skipped = slices.DeleteFunc(b.Skipped, func(name string) bool { return slices.Contains(b.Read, name) })
	seen := map[string]bool{} // CLAUDE.md is often a link to AGENTS.md, or its copy
	for _, name := range b.Read {
		data, err := d.ReadFile(name)
		if err != nil {
			return err
		}
		if seen[string(data)] {
			continue
		}
		seen[string(data)] = true
		section, err := constitution.Excerpt(constitution.Source{Path: name, Text: string(data)})
		if err != nil {
			return err
		}
		if section != "" {
			b.Files[b.Module] = withSection(b.Files[b.Module], section)
		}
	}
	b.Empty = b.Files[b.Module] == moduleIntro
	return nil
}
