package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/vion-runtime/vion/internal/demo"
	"github.com/vion-runtime/vion/internal/screen"
)

func (a *app) demoCommand() *cobra.Command {
	var scratch string
	cmd := &cobra.Command{
		Use: "demo", Short: "Watch vion govern real agents in a scratch deployment", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if scratch == "" {
				return a.demoApart()
			}
			out := a.out
			if a.json {
				out = screen.New(io.Discard)
			}
			steps, err := demo.Run(cmd.Context(), scratch, out)
			if err != nil {
				return err
			}
			return a.report(steps, func() {})
		},
	}
	cmd.Flags().StringVar(&scratch, "scratch", "", "")
	cmd.Flags().Lookup("scratch").Hidden = true
	return cmd
}

// demoApart runs the demo in a process with a home and an environment of its
// own, so that it uses nobody's token, alerts nobody and leaves no key behind.
func (a *app) demoApart() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "vion-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	cmd := exec.Command(self, "demo", "--scratch", filepath.Join(home, "shop"), "--json="+strconv.FormatBool(a.json))
	cmd.Env = []string{"HOME=" + home, "AppData=" + home, "USERPROFILE=" + home}
	for _, name := range []string{"PATH", "TERM", "NO_COLOR", "TZ", "SystemRoot"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	cmd.Stdout, cmd.Stderr = a.out.Writer, a.err.Writer
	return cmd.Run()
}
