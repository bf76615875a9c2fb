package main

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
	"github.com/imagebump/imagebump/internal/verdict"
)

func newCompare(a *app) *cobra.Command {
	var post bool
	cmd := &cobra.Command{
		Use:   "compare <pr>",
		Short: "Compare the sweep of a pull request with the old image's",
		Long: `Compare reads the results of anybody's pull request, open or merged, and sets
them beside those of the last sweep on the old image. It exits 3 on a regression.`,
		Example: "  imagebump compare 2126\n  imagebump compare 2126 --format markdown\n  imagebump compare 2126 --post",
		Args:    takes(1, 1, "the number of one pull request"),
		RunE: func(cmd *cobra.Command, args []string) error {
			number, err := strconv.Atoi(strings.TrimPrefix(path.Base(args[0]), "#"))
			if err != nil || number <= 0 {
				return fmt.Errorf("%q is no pull request; give its number or its URL", args[0])
			}
			if err := a.readCredentials(); err != nil {
				return err
			}
			judged, err := job.Compare{Number: number, Post: post}.Do(cmd.Context(), a.job)
			if judged.Verdict == "" {
				return err
			}
			if judged.Verdict == verdict.Regressed {
				err = cmp.Or(err, errRegressed)
			}
			if judged.Problem.Code == verdict.Unreachable {
				err = cmp.Or[error](err, job.Failure{Err: errors.New("the results could not be downloaded; run again later")})
			}
			return cmp.Or(a.print(render.Comparison(a.printer(a.stdout), number, judged)), err)
		},
	}
	cmd.Flags().BoolVar(&post, "post", false, "put the verdict on the pull request, or update it there")
	a.addGitHubFlags(cmd)
	return cmd
}
