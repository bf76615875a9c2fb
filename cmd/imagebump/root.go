package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/config"
	"github.com/imagebump/imagebump/internal/engine/upstream"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
	"github.com/imagebump/imagebump/internal/secret"
	"github.com/imagebump/imagebump/internal/text"
)

// An app is the options that all commands share.
type app struct {
	env
	job     job.Job
	format  string
	verbose bool
	signIn  signIn
}

func init() { cobra.EnableCommandSorting = false }

// These only set the exit code.
var errUpdatesWait, errRegressed = errors.New("updates wait"), errors.New("it regressed")

// execute runs a command line, and is the one place where errors become exit codes.
func execute(ctx context.Context, e env, args []string) int {
	e.stdout.Writer, e.stderr.Writer = secret.Writer(e.stdout.Writer, e.secrets()...), secret.Writer(e.stderr.Writer, e.secrets()...)
	root := newRoot(&app{env: e})
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	_, failed := errors.AsType[job.Failure](err)
	code := 2
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errUpdatesWait), errors.Is(err, errRegressed):
		return 3
	case ctx.Err() != nil:
		code, err = 1, errors.New("interrupted; nothing is half-written, and the same command finishes what is left")
	case failed:
		code = 1
	}
	fmt.Fprintln(e.stderr, "imagebump:", render.Inert(strings.Join(strings.Fields(err.Error()), " ")))
	return code
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "imagebump",
		Short: "Keep the container images of vLLM and SGLang fresh",
		Long: `imagebump finds newer vLLM and SGLang images for what a repository pins, proves
that each fits its machine and takes its flags, and opens pull requests.

Exit codes: 0 done; 1 a look-up, a write or a check failed; 2 bad usage, config
or input; 3 updates wait (report --exit-code).`,
		Example: `  imagebump lint                      # what is wrong today, without a token
  imagebump demo                      # the whole job, offline
  imagebump report --dir ../recipes   # what would change, without a token
  imagebump run --dry-run             # the same with a look at GitHub`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		Version:           versionName(),
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.prepare(cmd.Name()) },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.job.Dir, "dir", ".", "the repository's `folder`")
	flags.StringVar(&a.job.ConfigPath, "config", "", "the config `file` (default "+config.Path+")")
	flags.StringVar(&a.format, "format", string(render.Table), "table, markdown or json; for lint also sarif")
	flags.StringSliceVar(&a.job.Include, "include", nil, "opt-in `kinds` of recipe: agentic,multinode,atom,trtllm")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "list every pin, and log every request")
	flags.StringVar(&a.job.GitHub.Repository, "repo", "", "`owner/name` (default GITHUB_REPOSITORY, or from origin)")
	flags.StringVar(&a.job.Registry.HubURL, "hub-url", "", "the Docker Hub API's base `URL`, or off (IMAGEBUMP_HUB_URL)")
	flags.StringVar(&a.job.Registry.RegistryURL, "registry-url", "", "the base `URL` of Docker Hub's registry or a mirror (IMAGEBUMP_REGISTRY_URL)")
	flags.StringVar(&a.job.SourceURL, "source-url", "", "the `URL` or folder with the engines' git repositories; builtin for the built-in releases alone; or off (IMAGEBUMP_SOURCE_URL; default "+upstream.DefaultURL+")")
	flags.StringVar(&a.job.ModelURL, "model-url", "", "the model hub's base `URL`, or off (IMAGEBUMP_MODEL_URL; default "+upstream.DefaultModelURL+")")
	for name, words := range map[string][]string{"format": formats, "include": config.Kinds} {
		_ = root.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // The flags exist.
	}
	root.AddCommand(newLint(a), newChanges(a), newReport(a), newRun(a), newBump(a), newExplain(a), newCheck(a), newCompare(a), newServe(a), newInit(a), newConfig(a), newDoctor(a), newDemo(a), newVersion(a))
	addBuiltIns(root)
	return root
}

// addBuiltIns gives cobra's own commands their examples.
func addBuiltIns(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  imagebump help bump"
		case "completion":
			cmd.Example = "  source <(imagebump completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = fmt.Sprintf("  imagebump completion %s > imagebump.%[1]s", shell.Name())
			}
		}
	}
}

var formats = []string{string(render.Table), string(render.Markdown), string(render.JSON)}

// prepare checks the shared flags, and lets the variables stand in for absent ones.
func (a *app) prepare(command string) error {
	if isSARIF := command == "lint" && a.format == string(render.SARIF); !isSARIF && !slices.Contains(formats, a.format) {
		return fmt.Errorf("unknown --format %q; %s", a.format, text.DidYouMean(a.format, formats))
	}
	for i, kind := range a.job.Include {
		a.job.Include[i] = strings.ToLower(strings.TrimSpace(kind))
		if !slices.Contains(config.Kinds, a.job.Include[i]) {
			return fmt.Errorf("unknown kind %q in --include; %s", kind, text.DidYouMean(kind, config.Kinds))
		}
	}
	r, g := &a.job.Registry, &a.job.GitHub
	r.HubURL, r.RegistryURL = cmp.Or(r.HubURL, a.getenv("IMAGEBUMP_HUB_URL")), cmp.Or(r.RegistryURL, a.getenv("IMAGEBUMP_REGISTRY_URL"))
	a.job.SourceURL, a.job.CacheDir = cmp.Or(a.job.SourceURL, a.getenv("IMAGEBUMP_SOURCE_URL")), a.cacheDir()
	a.job.ModelURL, a.job.ModelToken = cmp.Or(a.job.ModelURL, a.getenv("IMAGEBUMP_MODEL_URL")), strings.TrimSpace(a.getenv("HF_TOKEN"))
	r.Username, r.Token = a.getenv("DOCKERHUB_USERNAME"), strings.TrimSpace(a.getenv("DOCKERHUB_TOKEN"))
	g.Repository, g.APIURL, g.ServerURL = cmp.Or(g.Repository, a.getenv("GITHUB_REPOSITORY")), a.getenv("GITHUB_API_URL"), a.getenv("GITHUB_SERVER_URL")
	g.Token = strings.TrimSpace(cmp.Or(a.getenv("GITHUB_TOKEN"), a.getenv("GH_TOKEN")))
	a.job.Progress, a.job.Watched = a.stderr, a.stderr.terminal
	a.job.Log, a.job.Clock = a.logger(slog.LevelWarn), a.clock
	if a.stderr.terminal { // Somebody is watching the progress.
		a.job.Log = a.logger(slog.LevelInfo)
	}
	return nil
}

// logger shows messages of a level and above, or with --verbose all.
func (a *app) logger(level slog.Level) *slog.Logger {
	if a.verbose {
		level = slog.LevelDebug
	}
	return render.Logger(a.stderr, level)
}

// takes accepts least to most arguments, and says what they are.
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s takes %s; see %s --help", cmd.Name(), what, cmd.CommandPath())
		}
		return nil
	}
}

func (a *app) printer(s stream) render.Printer {
	return render.Printer{Format: render.Format(a.format), Width: a.width(s), Colour: a.colours(s), Verbose: a.verbose, Watched: s.terminal || a.inActions()}
}

func (a *app) print(parts ...string) error {
	if _, err := io.WriteString(a.stdout, strings.Join(parts, "")); err != nil {
		return job.Failure{Err: fmt.Errorf("writing the output: %w", err)}
	}
	return nil
}

// show prints a result, which is there beside a failure too, and returns err.
func (a *app) show(result job.Result, view render.View, err error) error {
	if _, failed := errors.AsType[job.Failure](err); err != nil && !failed && len(result.Recipes) == 0 {
		return err
	}
	return cmp.Or(a.print(a.printer(a.stdout).Result(result, view, err)), a.tellActionsResult(result, view), err)
}
