package cli

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/vion-runtime/vion/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	var scratch string
	cmd := &cobra.Command{
		Use: "demo", Short: "Watch vion govern real agents in a scratch deployment", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if scratch != "" {
				return demo.Run(cmd.Context(), scratch, a.out)
			}
			return a.demoApart()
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
	cmd := exec.Command(self, "demo", "--scratch", filepath.Join(home, "shop"))
	cmd.Env = []string{"HOME=" + home, "AppData=" + home, "USERPROFILE=" + home}
	for _, name := range []string{"PATH", "TERM", "NO_COLOR", "TZ", "SystemRoot"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	cmd.Stdout, cmd.Stderr = a.out.Writer, a.err.Writer
	return cmd.Run()
}
