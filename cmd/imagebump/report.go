package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
)

const filterHelp = `A filter is a list of terms that must all match. A term matches whole
parts of a key between dashes or slashes; commas give alternatives, and * globs.
A whole key means that pin alone, and includes it whatever its kind.`

func newReport(a *app) *cobra.Command {
	var diff, exitCode bool
	cmd := &cobra.Command{
		Use:   "report [filter…]",
		Short: "Show each pin's status and the pull requests that would open",
		Long:  "Report plans the work tree. It writes nothing and needs no token.\n\n" + filterHelp,
		Example: `  imagebump report
  imagebump report sglang b200,b300 --diff
  imagebump report --include agentic,multinode --format json`,
		RunE: func(cmd *cobra.Command, filter []string) error {
			result, err := job.Report{Filter: filter, WithFiles: diff}.Do(cmd.Context(), a.job)
			err = a.show(result, render.Report, err)
			err = cmp.Or(a.print(a.printer(a.stdout).Patches(result.Files)), err)
			if err == nil && exitCode && result.Count(bumper.StatusUpdate) > 0 {
				return errUpdatesWait
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&diff, "diff", false, "add the patches")
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit 3 when updates wait")
	return cmd
}
