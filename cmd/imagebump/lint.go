package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
	"github.com/imagebump/imagebump/internal/text"
)

func newLint(a *app) *cobra.Command {
	var lint job.Lint
	cmd := &cobra.Command{
		Use:   "lint [filter | file | -]...",
		Short: "Find what is wrong with the way that vLLM and SGLang are started",
		Long: `Lint reads how each pinned image is started, and compares that with the source
of its engine. It needs no token and no config, and runs nothing. With files, it
judges only the launches that they are a part of.`,
		Example: `  imagebump lint
  imagebump lint --against latest     # before an upgrade
  imagebump lint --fix compose.yaml
  imagebump lint --format sarif > lint.sarif`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if lint.Engine != "" && !slices.Contains(engine.Engines, lint.Engine) {
				return fmt.Errorf("unknown --engine %q; %s", lint.Engine, text.DidYouMean(lint.Engine, engine.Engines))
			}
			lint.Arguments, lint.Stdin = args, cmd.InOrStdin()
			result, err := lint.Do(cmd.Context(), a.job)
			_, failed := errors.AsType[job.Failure](err)
			if hasNothing := result.Pins == nil && a.format != string(render.JSON); err != nil && (!failed || hasNothing) {
				return err
			}
			if lint.Diff && a.format != string(render.JSON) {
				return cmp.Or(a.print(strings.TrimPrefix(a.printer(a.stdout).Patches(result.Files), "\n")), err)
			}
			prefix := ""
			if a.format == string(render.SARIF) {
				prefix = a.job.Prefix(cmd.Context())
			}
			summary := render.Linted(render.Printer{Format: render.Markdown}, result, "", "")
			return cmp.Or(a.print(render.Linted(a.printer(a.stdout), result, prefix, versionName())), a.tellActionsFindings(cmd.Context(), result.Findings, summary), err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&lint.Against, "against", "", "a `version`, or latest, in place of each pin's own")
	flags.StringVar(&lint.Engine, "engine", "", "only the pins of this `engine`: vllm or sglang")
	flags.BoolVar(&lint.Fix, "fix", false, "rename true aliases, and drop what provably does nothing")
	flags.BoolVar(&lint.Diff, "diff", false, "print what --fix would change, and write nothing")
	return cmd
}
