package main

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
)

func newChanges(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "changes <engine> <from> <to> [filter...]",
		Short: "Show what changes between two versions of vLLM or SGLang",
		Long: `Changes reads both versions' source: flags, defaults, variables, models,
dependencies, CUDA and GPUs. It works outside a repository. With a filter it keeps
what concerns those pins.`,
		Example: `  imagebump changes vllm v0.19.1 v0.20.1
  imagebump changes sglang v0.5.14 latest h200`,
		Args: takes(3, math.MaxInt, "an engine, two versions, and perhaps a filter"),
		RunE: func(cmd *cobra.Command, args []string) error {
			all, err := job.Changes{Engine: args[0], From: args[1], To: args[2], Filter: args[3:]}.Do(cmd.Context(), a.job)
			if err != nil {
				return err
			}
			return a.print(render.Changes(a.printer(a.stdout), all))
		},
	}
}
