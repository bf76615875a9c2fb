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

// An Artifact is a zip that a run has uploaded.
type Artifact struct {
	Name string
	Zip  []byte
}

// Zipped makes an artifact of one file.
func Zipped(name, file, content string) Artifact {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	w, _ := archive.Create(file) // A buffer cannot fail.
	_, _ = io.WriteString(w, content)
	_ = archive.Close()
	return Artifact{name, packed.Bytes()}
}

const artifactLife = 90 * 24 * time.Hour

// A listedArtifact's ID is its run's, times 1000, plus its place there.
type listedArtifact struct {
	Artifact
	ID      int
	Expired bool
}

func (c *call) listArtifacts() {
	var listed []listedArtifact
	if run := c.findRun(number(c.r, "id", 0)); run != nil {
		for i, artifact := range run.Artifacts {
			listed = append(listed, listedArtifact{artifact, run.ID*1000 + i, c.clock.Now().Sub(run.Started) > artifactLife})
		}
	}
	c.send(http.StatusOK, "artifacts", view{Artifacts: paged(c, listed), Total: len(listed)})
}

func (c *call) redirectToArtifact() {
	if run := c.findRun(number(c.r, "id", 0) / 1000); run == nil || c.clock.Now().Sub(run.Started) > artifactLife {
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
	var runs []Run
	for _, p := range c.issues {
		for _, run := range slices.Backward(p.Runs) {
			if query.Get("head_sha") == run.Commit || query.Get("branch") == p.Branch {
				runs = append(runs, run)
			}
		}
	}
	c.send(http.StatusOK, "runs", view{Runs: paged(c, runs), Total: len(runs)})
}

func (c *call) rerun() {
	switch run := c.findRun(number(c.r, "id", 0)); {
	case run == nil:
		refuse(c.w, http.StatusNotFound, "Not Found")
	case run.State == Running:
		refuse(c.w, http.StatusForbidden, "This workflow is already running")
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
			http.ServeContent(w, r, "artifact.zip", time.Time{}, bytes.NewReader(run.Artifacts[id%1000].Zip))
		case run != nil && run.Log != "":
			http.ServeContent(w, r, "job.txt", time.Time{}, strings.NewReader(run.Log))
		default:
			http.Error(w, "the log has expired", http.StatusGone)
		}
	})
	return routes
}
