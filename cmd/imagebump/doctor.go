package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
)

func newDoctor(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try every assumption on your repository, writing nothing",
		Long: `Doctor looks at the pins, the registry, the token, the sweep's label and jobs,
and the rules for branches. Each line is ok, a warning or a failure, with its cure.`,
		Example: "  GITHUB_TOKEN=… imagebump doctor",
		Args:    takes(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.readCredentials(); err != nil {
				return err
			}
			lines, err := job.Doctor{TokenKind: a.getenv("IMAGEBUMP_TOKEN_KIND")}.Do(cmd.Context(), a.job)
			if len(lines) == 0 {
				return err
			}
			return cmp.Or(a.print(render.Examinations(a.printer(a.stdout), lines)), err)
		},
	}
	a.addGitHubFlags(cmd)
	return cmd
}
