package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/app/job"
)

func newExplain(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "explain <key>",
		Short:   "Show the candidates for one pin, and why each won or lost",
		Example: "  imagebump explain dsr1-fp8-mi355x-sglang",
		Args:    takes(1, 1, "the key of one pin"),
		RunE: func(cmd *cobra.Command, args []string) error {
			explanation, err := job.Explain{Key: args[0]}.Do(cmd.Context(), a.job)
			if explanation.Recipe.Key == "" {
				return err
			}
			return cmp.Or(a.print(a.printer(a.stdout).Explanation(explanation, a.job.Now())), err)
		},
	}
}
