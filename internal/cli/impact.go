package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/vion-runtime/vion/internal/report"
)

func (a *app) impactCommand() *cobra.Command {
	var chosen selection
	cmd := &cobra.Command{
		Use:     "impact",
		Short:   "Report what the law has stopped: by kind, action, agent, rule and hour",
		Example: "  vion impact --since 7d\n  vion impact --agent VION-FIN-001 --json",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			src, err := a.openSource(cmd.Context(), &chosen)
			if err != nil {
				return err
			}
			var counts report.Assessor
			return a.finishReport(src, src.Read(cmd.Context(), counts.Add), func(chain report.Chain) error {
				impact := counts.Impact(src.Name, time.Now())
				impact.Chain = chain
				return a.report(impact, func() { impact.Show(a.out) })
			})
		},
	}
	chosen.register(cmd)
	return cmd
}
