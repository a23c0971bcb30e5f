package mcp

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/internal/wordlist"
)

const maxName = 64

// These words say how a server is started, and not which one it is.
const (
	launchers = "npx npm pnpm pnpx yarn bun bunx deno node tsx ts-node uv uvx pipx python python3 py ruby php java dotnet go cargo " +
		"docker podman env sh bash cmd /c run exec dlx x tool mcp-remote"
	// valued are the launchers' options that take the next word.
	valued = "-e --env --env-file -v --volume --mount --name --network -w --workdir -u --user -p --package --with --from --directory --project --python"
	// anonymous are files and folders that every project has.
	anonymous = "index main server cli app dist build src lib bin out target release cmd __main__"
)

// NameOf names a server after its package, image or script. The name leaves out
// versions and options, so that an upgrade meets the pins of the version before.
func NameOf(command []string) string {
	for i, word := range command {
		word = strings.ReplaceAll(word, `\`, "/")
		stem := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path.Base(word)), ".exe"), ".cmd")
		if i > 0 && wordlist.Has(valued, command[i-1]) || strings.HasPrefix(word, "-") || wordlist.Has(launchers, word) ||
			wordlist.Has(launchers, stem) || strings.HasPrefix(stem, "python3.") || strings.Contains(word, "=") && !strings.Contains(word, "==") {
			continue
		}
		if u, err := url.Parse(word); err == nil && u.Host != "" {
			return NameOfURL(u)
		}
		for _, part := range slices.Backward(strings.Split(word, "/")) {
			if end := strings.IndexAny(strings.TrimPrefix(part, "@"), "@:=. "); end >= 0 {
				part = strings.TrimPrefix(part, "@")[:end]
			}
			if name := slug(part); name != "" && !wordlist.Has(anonymous, name) {
				return name
			}
		}
		break
	}
	return "server"
}

// NameOfURL names a server after its host and port. A path may hold a key, so it is left out.
func NameOfURL(u *url.URL) string { return cmp.Or(slug(u.Host), "server") }

// ValidName reports whether a name can stand between the underscores of mcp__name__tool.
func ValidName(name string) bool {
	return name != "" && len(name) <= maxName && !strings.Contains(name, "__") && !strings.ContainsFunc(name, func(r rune) bool { return !inName(r) })
}

func inName(r rune) bool {
	return r == '-' || r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func slug(text string) string {
	name := strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == '_' || !inName(r) }), "-")
	return name[:min(len(name), maxName)]
}
