package job_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/imagebump/imagebump/internal/job"
)

func TestParse(t *testing.T) {
	now := time.Date(2026, 9, 6, 12, 0, 0, 0, time.UTC)
	for _, c := range [][3]string{
		{"0 7 * * 6", "UTC", "2026-09-12T07:00:00Z"},
		{"0 7 * * 6", "Asia/Shanghai", "2026-09-12T07:00:00+08:00"},
		{" CRON_TZ=America/Chicago  0 7 * * sat", "UTC", "2026-09-12T07:00:00-05:00"},
		{"@daily", "UTC", "2026-09-07T00:00:00Z"},
		{"0 0 29 2 *", "UTC", "2028-02-29T00:00:00Z"},
		{"0 0 30 2 *", "", "it never fires"},
		{"0 7 * * 7", "", "weekday (0 to 6)"},
		{"CRON_TZ=UTC", "", "not usable"},
		{"TZ=", "", "time zone is empty"},
		{"@daily", "Mars/Olympus", "is unknown"},
		{"@every -1h", "", "under a second"},
		{"* * * * * *", "", "expected exactly 5 fields"},
	} {
		s, err := job.ParseSchedule(c[0], c[1], now)
		got := fmt.Sprint(err)
		if err == nil {
			got = s.Next(now).Format(time.RFC3339)
		}
		if !strings.Contains(got, c[2]) {
			t.Errorf("%q in %q gives %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestTheServiceSurvivesAndNeverOverlaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hourly, err := job.ParseSchedule("@hourly", "UTC", time.Now())
		if err != nil {
			t.Fatal(err)
		}
		var runs atomic.Int64
		service := &job.Service{Schedule: hourly, Log: slog.New(slog.DiscardHandler), Job: func(ctx context.Context) error {
			switch runs.Add(1) {
			case 1:
				panic("a bug")
			case 2:
				return errors.New("an outage")
			case 4:
				<-ctx.Done()
			}
			return nil
		}}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go service.Run(ctx)
		time.Sleep(time.Minute)
		for _, want := range []string{`"last_run":null`, `"outcome":"panicked","error":"a bug"`, `"outcome":"failed"`, `"outcome":"ok"`, `"running":true`, `"running":true`} {
			health := httptest.NewRecorder()
			service.ServeHTTP(health, httptest.NewRequestWithContext(ctx, http.MethodGet, "/healthz", nil))
			if !strings.Contains(health.Body.String(), want) {
				t.Errorf("at %v: %s, want %s", time.Now(), health.Body, want)
			}
			time.Sleep(time.Hour)
		}
		if runs.Load() != 4 {
			t.Errorf("%d runs, want 4", runs.Load())
		}
	})
}
