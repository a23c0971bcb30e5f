package effect

// Facts is all that a reader may learn about the agent's machine. The agent may
// be on another host, and a recorded action is read again long afterwards, so
// no reader touches the file system itself. With nil Facts every path is Unresolved.
//
// Paths are absolute and use forward slashes.
type Facts interface {
	// Places names the folders that give a path its marks.
	Places() *Places
	// Resolve follows every link in path, with ".." applied as the kernel applies it.
	// The part that does not exist yet is kept as written.
	Resolve(path string) (resolved string, isDir bool)
	// Glob lists what a shell pattern matches, hidden names included. It
	// reports false where there are too many to list.
	Glob(pattern string) (matches []string, ok bool)
}

// Places are the folders and files that matter to a verdict, already resolved.
type Places struct {
	Home string `json:"home,omitempty"`
	// Workspaces holds the deployment's folder, first, and its git worktrees.
	Workspaces []string `json:"workspaces,omitempty"`
	Temporary  []string `json:"temporary,omitempty"`
	// Law holds the ratified documents, which agents may read and never change.
	Law []string `json:"law,omitempty"`
	// State holds the ledger and the folder of vion's own files.
	State []string `json:"state,omitempty"`
	// Keys holds what lets its reader act as the owner: the signing key's folder, and a .env with the token.
	Keys []string `json:"keys,omitempty"`
}
