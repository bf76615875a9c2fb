package main

import (
	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/render"
)

func newConfig(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "config",
		Short:   "Print the effective settings, and where each comes from",
		Example: "  imagebump config\n  imagebump config --format json",
		Args:    takes(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.job.Config(cmd.Context())
			if err != nil {
				return err
			}
			return a.print(render.Settings(a.printer(a.stdout), c))
		},
	}
}
