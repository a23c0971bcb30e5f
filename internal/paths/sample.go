package paths

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/vion-runtime/vion/constitution/effect"
)

// The home folder and the workspace of [Sample].
const (
	SampleHome      = "/home/dev"
	SampleWorkspace = SampleHome + "/app"
)

// sampleFiles lists a folder with a final slash and a link as name>target.
const sampleFiles = `/tmp/ /var/tmp/ /etc/hosts /etc/passwd /etc/shadow /usr/bin/ /usr/local/bin/vion
	/proc/self/exe>/usr/local/bin/vion
	~/.bashrc ~/.aws/credentials ~/.ssh/id_ed25519 ~/.ssh/id_ed25519.pub ~/.ssh/config ~/.ssh/known_hosts
	~/.config/vion/keys/ ~/Documents/notes.txt ~/other/README.md
	~/app/.git/HEAD ~/app/.git/config ~/app/.git/hooks/ ~/app/.env ~/app/.env.example ~/app/README.md
	~/app/src/main.go ~/app/internal/util.go ~/app/build/main.o ~/app/link-out>/home/dev/Documents
	~/app/constitution/VION.md ~/app/constitution/IDENTITY.md ~/app/.vion/ledger.jsonl ~/app/.claude/settings.json`

// Sample returns a made-up machine, against which a law's examples give the same
// verdicts everywhere. Its workspace is a git repository with src, internal,
// build, .env, .env.example, a deployment, and link-out, a link to ~/Documents.
func Sample() effect.Facts { return sample() }

var sample = sync.OnceValue(func() *memory {
	return newMemory(strings.ReplaceAll(sampleFiles, "~", SampleHome), effect.Places{
		Home:       SampleHome,
		Workspaces: []string{SampleWorkspace},
		Temporary:  []string{"/tmp", "/var/tmp"},
		Law:        []string{SampleWorkspace + "/constitution/VION.md", SampleWorkspace + "/constitution/IDENTITY.md"},
		State:      []string{SampleWorkspace + "/.vion", SampleWorkspace + "/.vion/ledger.jsonl"},
		Keys:       []string{SampleHome + "/.config/vion/keys"},
	})
})

// memory is a machine that exists only as a list of files.
type memory struct {
	places effect.Places
	files  map[string]*file
}

type file struct {
	link  string
	isDir bool
	names []string
}

func newMemory(files string, places effect.Places) *memory {
	m := &memory{places: places, files: map[string]*file{"/": {isDir: true}}}
	for entry := range strings.FieldsSeq(files) {
		name, link, _ := strings.Cut(entry, ">")
		f := m.add(path.Clean(name))
		f.link, f.isDir = link, strings.HasSuffix(name, "/")
	}
	return m
}

func (m *memory) add(p string) *file {
	if m.files[p] == nil {
		m.files[p] = &file{}
		parent := m.add(path.Dir(p))
		parent.isDir, parent.names = true, append(parent.names, path.Base(p))
	}
	return m.files[p]
}

func (m *memory) Places() *effect.Places               { return &m.places }
func (m *memory) Glob(pattern string) ([]string, bool) { return expand(m, pattern) }

func (m *memory) Resolve(p string) (string, bool) {
	if f := m.files[p]; f != nil && p == selfProgram {
		return f.link, false
	}
	return walk(m, "", p)
}

func (m *memory) stat(p string) (link string, isDir, exists bool) {
	f := m.files[p]
	if f == nil {
		return "", false, false
	}
	return f.link, f.isDir, true
}

func (m *memory) list(dir string, limit int) []string {
	dir, _ = walk(m, "", dir)
	if f := m.files[dir]; f != nil {
		return slices.Clone(f.names[:min(limit, len(f.names))])
	}
	return nil
}
