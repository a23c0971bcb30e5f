package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/vion-runtime/vion/internal/hook"
	"github.com/vion-runtime/vion/internal/installs"
)

// A site is one settings file of a client.
type site struct {
	client *hook.Client
	file   string
	user   bool
	// root is the deployment, if there is one, and project the folder in which the client runs.
	root, project string
}

func (r *Report) checkHooks(ctx context.Context, root string, expected bool) {
	found := len(r.Checks)
	if root != "" {
		r.checkRecorded(root)
	}
	for i := range hook.Clients {
		c := &hook.Clients[i]
		project := c.Project(root)
		files := []string{c.ProjectFile(project)}
		userFile, err := c.UserFile()
		if err == nil && userFile != files[0] {
			files = append(files, userFile)
		}
		before := len(r.Checks)
		for _, file := range files {
			r.checkSite(ctx, site{c, file, file == userFile, root, project})
		}
		if len(r.Checks) > before {
			for _, off := range c.Switches(project) {
				r.add("hook "+c.Name, Failed, off, "Take that setting out.")
			}
			if file := c.Proxied(project); file != "" {
				r.add("hook "+c.Name, Warning, file+` also starts "vion mcp", so that server's calls are judged, charged and approved twice.`,
					"Use one of the two for this client: start the server directly, or uninstall the hook.")
			}
		}
	}
	switch {
	case len(r.Checks) > found:
	case expected:
		r.add("hooks", Warning, "None is installed, so no client's own tools are judged.", "Run: vion hook install CLIENT")
	default:
		r.add("hooks", OK, `None is installed; "vion hook install CLIENT" adds one.`, "")
	}
}

// checkRecorded looks for each hook that was installed and never uninstalled.
func (r *Report) checkRecorded(root string) {
	all, err := installs.Read(root)
	if err != nil {
		r.add("hooks", Failed, err.Error(), "Until then, settings are protected only under their usual names.")
	}
	for _, in := range all {
		c, err := hook.Lookup(in.Client)
		if err != nil || !in.User && !exists(filepath.Dir(filepath.Dir(in.File))) {
			continue // a worktree that was removed needs no hook
		}
		if found, _ := hook.Inspect(c, in.File); len(found.Hooks) == 0 {
			install := site{client: c, user: in.User}.install(nil)
			r.add("hook "+c.Name, Failed, "the hook that was installed in "+in.File+" is gone, so "+c.Title+" runs unjudged.",
				"Run: "+install+". If it is meant to be gone, run: "+strings.Replace(install, " install ", " uninstall ", 1))
		}
	}
}

func (r *Report) checkSite(ctx context.Context, s site) {
	name := "hook " + s.client.Name
	in, err := hook.Inspect(s.client, s.file)
	if err != nil {
		status := Warning
		if hook.Mentioned(s.file) {
			status = Failed
		}
		r.add(name, status, err.Error(), s.client.Title+" runs no hook from a file that it cannot read. Mend it.")
		return
	}
	if len(in.Hooks) == 0 {
		return
	}
	switch state, err := hook.InGit(s.file); {
	case err != nil:
		r.add(name, Failed, err.Error(), "Make git work in this folder, and check again.")
		return
	case state == hook.Tracked:
		// Its command is not run either: it may have come with the repository.
		r.add(name, Failed, "git tracks "+s.file+", whose hook holds the paths of one machine.", "Run: git rm --cached "+hook.Quote(s.file)+" && "+s.install(&in.Hooks[0]))
		return
	case state == hook.Exposed:
		r.add(name, Warning, s.file+" holds paths of this machine, and git would commit it.", "Run: "+s.install(&in.Hooks[0]))
	}
	for _, gap := range in.Gaps {
		r.add(name, Failed, s.file+": "+gap+".", "Run: "+s.install(&in.Hooks[0]))
	}
	for i := range in.Hooks {
		status, detail, fix := s.probe(ctx, &in.Hooks[i])
		r.add(name, status, s.file+": "+detail, fix)
	}
}

// install is the command that installs a hook anew, as it was meant.
func (s site) install(h *hook.Installed) string {
	line := "vion hook install " + s.client.Name
	if h != nil && h.Agent != "" {
		line += " --agent " + hook.Quote(h.Agent)
	}
	if h != nil && h.Wait != nil {
		line += " --wait " + h.Wait.String()
	}
	if s.user {
		line += " --user"
	}
	return line
}

func (s site) probe(ctx context.Context, h *hook.Installed) (status Status, detail, fix string) {
	again := "Run: " + s.install(h)
	if s.root == "" {
		again = "In the deployment's folder, run: " + s.install(h) + `. Or take the hook out with "vion hook uninstall".`
	}
	switch {
	case !filepath.IsAbs(h.Binary) || !filepath.IsAbs(h.Dir):
		return Failed, "the hook does not name its binary and its deployment by absolute paths, so an agent's folder could stand in for either.", again
	case !exists(h.Binary):
		return Failed, h.Binary + " has moved or is gone, so every call is refused.", again
	case !exists(h.Dir):
		return Failed, "the deployment has moved from " + h.Dir + ", so every call is refused.", again
	}
	got, err := h.Probe(ctx, s.project)
	self, _ := os.Executable()
	switch {
	case err != nil:
		return Failed, "the probe was refused: " + err.Error(), "Mend that, or else: " + again
	case s.root != "" && !hook.SameFile(got.Dir, s.root):
		status = Failed // as in a copy of the folder
		if s.user {
			status = Warning
		}
		return status, "calls are judged by another deployment, in " + got.Dir + ".", again
	case got.Agent == "":
		return Failed, h.Agent + " is not in the registry, so its calls are refused and count toward a HALT.", "Run, with --agent if there are several: " + s.install(nil)
	case got.Refusal != "":
		return Failed, "every call is refused: " + got.Refusal, `Do as that says; "vion status" tells more.`
	case !hook.SameFile(h.Binary, self):
		return Warning, "the probe passed, but through another copy of vion, " + h.Binary + ".", "To use this one, run: " + s.install(h)
	}
	return OK, fmt.Sprintf("a probe reached the law as %s.", got.Agent), ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
