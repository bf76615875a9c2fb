package main

import (
	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
)

func newRun(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "run [filter…]",
		Short: "Open pull requests and look after the open ones",
		Long: `Run is the scheduled job. It plans from the tip of the base branch and leaves
the checkout alone. It needs GITHUB_TOKEN, GH_TOKEN or a GitHub App, and is safe
to repeat: with nothing new, it writes nothing.

` + filterHelp,
		Example: `  imagebump run --dry-run
  imagebump run
  imagebump run mi355x --include agentic`,
		RunE: func(cmd *cobra.Command, filter []string) error {
			if err := a.readCredentials(); err != nil {
				return err
			}
			result, err := job.Run{Filter: filter, DryRun: dryRun, EventPath: a.getenv("GITHUB_EVENT_PATH")}.Do(cmd.Context(), a.job)
			return a.show(result, render.Run, err)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "read GitHub and show the actions without doing them")
	a.addGitHubFlags(cmd)
	return cmd
}
