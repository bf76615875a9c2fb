package sandbox

import (
	"archive/zip"
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// An Artifact is what a run has uploaded: a zip, or one file as it is.
type Artifact struct {
	Name string
	Zip  []byte

	created time.Time
}

// Zipped makes an artifact of one file.
func Zipped(name, file, content string) Artifact {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	w, _ := archive.Create(file) // A buffer cannot fail.
	_, _ = io.WriteString(w, content)
	_ = archive.Close()
	return Artifact{Name: name, Zip: packed.Bytes()}
}

// A listedArtifact's ID is its run's, times 1000, plus 999 less its place
// there: IDs are not in the order of time.
type listedArtifact struct {
	Artifact
	ID      int
	Expired bool
	Created time.Time
}

func (c *call) listArtifacts() {
	var listed []listedArtifact
	if run := c.findRun(number(c.r, "id", 0)); run != nil {
		for i, artifact := range run.Artifacts {
			listed = append(listed, listedArtifact{Artifact: artifact, ID: run.ID*1000 + 999 - i, Expired: c.hasExpired(run), Created: artifact.created})
		}
	}
	c.send(http.StatusOK, "artifacts", view{Artifacts: paged(c, listed), Total: len(listed)})
}

func (c *call) hasExpired(run *Run) bool { return c.clock.Now().Sub(run.Started) > c.ArtifactLife }

func (c *call) redirectToArtifact() {
	if run := c.findRun(number(c.r, "id", 0) / 1000); run == nil || c.hasExpired(run) {
		refuse(c.w, http.StatusGone, "Artifact has expired")
		return
	}
	c.redirectToStore("artifacts")
}

func (c *call) redirectToStore(kind string) {
	c.w.Header().Set("Location", c.logs+"/"+kind+"/"+c.r.PathValue("id")+"?signature=sandbox")
	c.w.WriteHeader(http.StatusFound)
}

// listRuns gives the newest first.
func (c *call) listRuns() {
	query := c.r.URL.Query()
	if query.Get("status") == "queued" {
		total := c.Queued
		if since, _ := time.Parse(">="+time.RFC3339, query.Get("created")); c.clock.Now().Sub(since) > 7*day {
			total += c.Stuck
		}
		c.send(http.StatusOK, "runs", view{Total: total})
		return
	}
	var runs []Run
	for _, p := range c.issues {
		for _, run := range slices.Backward(p.Runs) {
			if c.keeps(run.Started) && (query.Get("head_sha") == run.Commit || query.Get("branch") == p.Branch) {
				runs = append(runs, run)
			}
		}
	}
	c.send(http.StatusOK, "runs", view{Runs: paged(c, runs), Total: len(runs)})
}

func (c *call) listJobs() {
	run := c.findRun(number(c.r, "id", 0))
	if run == nil {
		refuse(c.w, http.StatusNotFound, "Not Found")
		return
	}
	c.send(http.StatusOK, "jobs", view{Checks: paged(c, run.jobs()), Total: len(run.jobs())})
}

func (c *call) rerun() {
	switch run := c.findRun(number(c.r, "id", 0)); {
	case run == nil:
		refuse(c.w, http.StatusNotFound, "Not Found")
	case run.State == Running:
		refuse(c.w, http.StatusForbidden, "This workflow is already running")
	case c.clock.Now().Sub(run.Started) > 30*day:
		refuse(c.w, http.StatusForbidden, "Unable to retry this workflow run because it was created over a month ago")
	default:
		run.rerun()
		reply(c.w, http.StatusCreated, struct{}{})
	}
}

// store serves logs and artifacts, on a host of its own.
func (g *GitHub) store() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{kind}/{id}", func(w http.ResponseWriter, r *http.Request) {
		defer g.as(Bot)()
		id := number(r, "id", 0)
		switch run := g.findRun(id / 1000); {
		case run != nil && r.PathValue("kind") == "artifacts":
			http.ServeContent(w, r, "artifact.zip", time.Time{}, bytes.NewReader(run.Artifacts[999-id%1000].Zip))
		case run != nil && run.Log != "":
			http.ServeContent(w, r, "job.txt", time.Time{}, strings.NewReader(run.Log))
		default:
			http.Error(w, "the log has expired", http.StatusGone)
		}
	})
	return routes
}
