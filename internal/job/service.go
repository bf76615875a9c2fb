package job

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/robfig/cron/v3"
)

// A Service runs Job at the times of its Schedule, one run at a time.
type Service struct {
	Schedule Schedule
	Job      func(context.Context) error
	Log      *slog.Logger

	mu      sync.Mutex
	running bool
	last    *lastRun
}

type lastRun struct {
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished"`
	Outcome  string    `json:"outcome"` // "ok", "failed" or "panicked".
	Error    string    `json:"error,omitempty"`
}

// Run serves until ctx ends. That also ends a run, for which it then waits.
func (s *Service) Run(ctx context.Context) {
	clock := cron.New(cron.WithLogger(cron.DiscardLogger))
	clock.Schedule(s.Schedule, cron.FuncJob(func() { s.tick(ctx) }))
	s.Log.Info("waiting", "next_run", s.Schedule.Next(time.Now()))
	clock.Start()
	<-ctx.Done()
	<-clock.Stop().Done()
	s.Log.Info("stopped")
}

func (s *Service) tick(ctx context.Context) {
	s.mu.Lock()
	busy := s.running
	s.running = true
	s.mu.Unlock()
	if busy {
		s.Log.Warn("run skipped, because the last one is still going")
		return
	}
	s.Log.Info("run started")
	run := lastRun{Started: time.Now()}
	run.Outcome, run.Error = s.attempt(ctx)
	run.Finished = time.Now()
	s.mu.Lock()
	s.running, s.last = false, &run
	s.mu.Unlock()
	switch next := s.Schedule.Next(run.Finished); {
	case ctx.Err() != nil:
		s.Log.Info("run interrupted; the next start finishes its work")
	case run.Error != "":
		s.Log.Error("run finished", "outcome", run.Outcome, "error", run.Error, "next_run", next)
	default:
		s.Log.Info("run finished", "outcome", run.Outcome, "next_run", next)
	}
}

func (s *Service) attempt(ctx context.Context) (outcome, problem string) {
	defer func() {
		if r := recover(); r != nil {
			outcome, problem = "panicked", fmt.Sprint(r)
			s.Log.Error("panic", "stack", string(debug.Stack()))
		}
	}()
	if err := s.Job(ctx); err != nil {
		return "failed", err.Error()
	}
	return "ok", ""
}

// ServeHTTP answers /healthz. The status is 200 after a failed run too, since
// restarting the service would not mend a registry.
func (s *Service) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	health := struct {
		Running bool      `json:"running"`
		NextRun time.Time `json:"next_run"`
		LastRun *lastRun  `json:"last_run"`
	}{s.running, s.Schedule.Next(time.Now()), s.last}
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(health) // The client has gone.
}
