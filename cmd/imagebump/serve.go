package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
	"github.com/imagebump/imagebump/internal/secret"
)

type serveOptions struct {
	schedule, zone, listen string
	dryRun                 bool
	filter                 []string
}

func newServe(a *app) *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve --schedule CRON [filter…]",
		Short: "Do the job of run on a cron schedule, outside Actions",
		Long: `Serve does the job of run at the times of a schedule, each time on a fresh base
and config. Runs never overlap, and one that fails does not stop the next. Logs
go to stderr as key=value lines, or as JSON with --format json.`,
		Example: `  imagebump serve --schedule '0 7 * * 6' --timezone Asia/Shanghai
  imagebump serve --schedule @hourly --listen 127.0.0.1:8080 --app-id 12345 --app-key-file app.pem`,
		RunE: func(cmd *cobra.Command, filter []string) error {
			o.filter = filter
			return a.serve(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.schedule, "schedule", "", "five `cron` fields, or a descriptor such as @daily")
	flags.StringVar(&o.zone, "timezone", "", "the schedule's time `zone` (default the machine's)")
	flags.StringVar(&o.listen, "listen", "", "serve /healthz on this `address`")
	flags.BoolVar(&o.dryRun, "dry-run", false, "log the actions without doing them")
	a.addGitHubFlags(cmd)
	return cmd
}

func (a *app) serve(ctx context.Context, o serveOptions) error {
	if o.schedule == "" {
		return errors.New("serve needs a schedule; add --schedule '0 7 * * 6'")
	}
	times, err := job.ParseSchedule(o.schedule, o.zone, time.Now())
	if err != nil {
		return err
	}
	a.job.Log = a.structuredLog()
	if err := a.readCredentials(); err != nil {
		return err
	}
	if err := a.job.Ready(ctx); err != nil {
		return err
	}
	service := &job.Service{Schedule: times, Log: a.job.Log, Job: func(ctx context.Context) error { return a.runOnce(ctx, o) }}
	if o.listen != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.listen)
		if err != nil {
			return fmt.Errorf("%w; give --listen a free host:port", err)
		}
		routes := http.NewServeMux()
		routes.Handle("GET /healthz", service)
		server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
		defer server.Close()
		go server.Serve(listener) //nolint:errcheck // It ends with Close.
		a.job.Log.Info("listening", "url", "http://"+listener.Addr().String()+"/healthz")
	}
	service.Run(ctx)
	return nil
}

func (a *app) structuredLog() *slog.Logger {
	options := &slog.HandlerOptions{Level: slog.LevelInfo}
	if a.verbose {
		options.Level = slog.LevelDebug
	}
	if a.format == string(render.JSON) {
		return slog.New(slog.NewJSONHandler(a.stderr, options))
	}
	return slog.New(slog.NewTextHandler(a.stderr, options))
}

func (a *app) runOnce(ctx context.Context, o serveOptions) error {
	result, err := job.Run{Filter: o.filter, DryRun: o.dryRun}.Do(ctx, a.job)
	for _, pull := range result.PullRequests {
		a.job.Log.Info("pull request", "family", pull.Family, "action", pull.Action, "reason", pull.Reason, "url", pull.URL, "error", pull.Error)
	}
	if len(result.Recipes) > 0 {
		a.job.Log.Info(render.Total(result), "dry_run", o.dryRun)
	}
	if err != nil { // /healthz shows it.
		return errors.New(secret.Mask(err.Error(), a.secrets()...))
	}
	return nil
}
