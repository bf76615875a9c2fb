package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/job"
)

func newInit(a *app) *cobra.Command {
	var o job.Init
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config and the workflows",
		Long: `Init says which images it finds. Then it writes the config, its JSON Schema, the
scheduled workflow and the gate for pull requests, and says what is left to do.
It keeps files that exist.`,
		Example: "  imagebump init --action my-org/imagebump@COMMIT",
		Args:    takes(0, 0, "no arguments; name the folder with --dir"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			said, err := o.Do(cmd.Context(), a.job)
			return cmp.Or(err, a.print(said))
		},
	}
	cmd.Flags().StringVar(&o.Action, "action", "", "where the action lives, as `owner/repo@ref` (default a placeholder to replace)")
	cmd.Flags().BoolVar(&o.Force, "force", false, "overwrite files that exist")
	return cmd
}
