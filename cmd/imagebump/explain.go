package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/docs"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
)

func newExplain(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "explain <key | file | rule>",
		Short:   "Show how a pin is started, and why each candidate won or lost; or what a rule means",
		Example: "  imagebump explain dsr1-fp8-mi355x-sglang\n  imagebump explain deploy/compose.yaml\n  imagebump explain flag-captured",
		Args:    takes(1, 1, "the key of one pin, one file or one rule"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if rule, isRule := docs.RuleNamed(args[0]); isRule {
				return a.print(render.Rule(a.printer(a.stdout), rule))
			}
			explanations, err := job.Explain{Key: args[0]}.Do(cmd.Context(), a.job)
			if len(explanations) == 0 {
				return err
			}
			return cmp.Or(a.print(render.Explanations(a.printer(a.stdout), explanations, a.job.Now())), err)
		},
	}
}
