package sandbox

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// A Fault stands between a client and a service.
type Fault func(w http.ResponseWriter, r *http.Request, service http.Handler)

func (f Fault) around(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f(w, r, next) })
}

// Inject puts a fault before some services, until heal is called.
func (s *Sandbox) Inject(fault Fault, services ...Service) (heal func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, service := range services {
		s.faults[service] = append(s.faults[service], &fault)
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, service := range services {
			s.faults[service] = slices.DeleteFunc(s.faults[service], func(other *Fault) bool { return other == &fault })
		}
	}
}

// When limits a fault to the requests that pass a test.
func (f Fault) When(passes func(*http.Request) bool) Fault {
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if passes(r) {
			f(w, r, service)
		} else {
			service.ServeHTTP(w, r)
		}
	}
}

// On limits a fault to the requests whose "METHOD /path" holds all the parts.
func (f Fault) On(parts ...string) Fault {
	return f.When(func(r *http.Request) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(r.Method+" "+r.URL.Path, part) })
	})
}

// Times ends a fault after n requests.
func (f Fault) Times(n int64) Fault {
	var seen atomic.Int64
	return f.When(func(*http.Request) bool { return seen.Add(1) <= n })
}

// After spares the first n requests.
func (f Fault) After(n int64) Fault {
	var seen atomic.Int64
	return f.When(func(*http.Request) bool { return seen.Add(1) > n })
}

// Status answers with an error that echoes the request's credentials, as a
// careless proxy might. The headers are names and values in turn.
func Status(code int, headers ...string) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		for header := range slices.Chunk(headers, 2) {
			w.Header().Set(header[0], header[1])
		}
		_, password, _ := r.BasicAuth()
		refuse(w, code, strings.TrimSpace(fmt.Sprintln(http.StatusText(code), r.Header.Get("Authorization"), password)))
	}
}

// FaultHeader marks an answer that is meant to break GitHub's description.
const FaultHeader = "X-Sandbox-Fault"

// Answer says 200 with a body of its own.
func Answer(body string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set(FaultHeader, "true")
		_, _ = io.WriteString(w, body) // The client may have gone.
	}
}

// Hollow empties the list in a true answer, and leaves it well formed.
func Hollow() Fault {
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		whole := httptest.NewRecorder()
		service.ServeHTTP(whole, r)
		var fields map[string]json.RawMessage
		if json.Unmarshal(whole.Body.Bytes(), &fields) != nil {
			Answer("[]")(w, r, service)
			return
		}
		for name, value := range fields {
			if strings.HasSuffix(name, "count") {
				fields[name] = json.RawMessage("0")
			} else if value[0] == '[' {
				fields[name] = json.RawMessage("[]")
			}
		}
		body, _ := json.Marshal(fields) // It has just been read.
		Answer(string(body))(w, r, service)
	}
}

// Omit leaves a name out of every list and page of the registry and the Hub.
func Omit(tag string) Fault {
	return Fault(func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		whole := httptest.NewRecorder()
		service.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		_, _ = io.WriteString(w, strings.ReplaceAll(whole.Body.String(), `"`+tag+`"`, `"omitted"`))
	}).When(func(r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/tags/list") || strings.HasSuffix(r.URL.Path, "/tags")
	})
}

// Lie carries a request out, and answers that it failed.
func Lie(code int) Fault {
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		service.ServeHTTP(httptest.NewRecorder(), r)
		Status(code)(w, r, service)
	}
}

// Delay takes real time.
func Delay(d time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		select {
		case <-time.After(d):
			service.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

// Hang never answers.
func Hang() Fault { return Delay(24 * time.Hour) }

// Drop closes the connection without a word.
func Drop() Fault {
	return func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }
}

// CutShort sends half of the body that it announces.
func CutShort() Fault {
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		whole := httptest.NewRecorder()
		service.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2)) // The client may have gone.
	}
}
