package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/scaffold"
)

func newInit(a *app) *cobra.Command {
	var o scaffold.Options
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config and the workflows",
		Long: `Init says which images it finds. Then it writes the config, its JSON Schema, the
scheduled workflow and the gate for pull requests, and says what is left to do.
It keeps files that exist.`,
		Example: "  imagebump init --action my-org/imagebump@COMMIT",
		Args:    takes(0, 0, "no arguments; name the folder with --dir"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := job.PrepareInit(cmd.Context(), a.job, &o)
			if err != nil {
				return err
			}
			files, err := scaffold.Write(root, o)
			var out strings.Builder
			out.WriteString(o.Found + "\n")
			for _, file := range files {
				out.WriteString(file + "\n")
			}
			if err == nil {
				out.WriteString("\n" + scaffold.NextSteps(o))
			}
			return cmp.Or(err, a.print(out.String()))
		},
	}
	cmd.Flags().StringVar(&o.Action, "action", "", "where the action lives, as `owner/repo@ref` (default a placeholder to replace)")
	cmd.Flags().BoolVar(&o.Force, "force", false, "overwrite files that exist")
	return cmd
}
