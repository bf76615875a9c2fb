package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// BenchmarkReport times whole, cold processes. docs/speed.md has the method.
func BenchmarkReport(b *testing.B) {
	gnuTime, binary := findGNUTime(b), buildBinary(b)
	for _, c := range []struct {
		name    string
		copies  int
		latency time.Duration
	}{{"released", 1, 0}, {"loopback", 1, 0}, {"50ms", 1, 50 * time.Millisecond}, {"tenfold", 10, 0}} {
		b.Run(c.name, func(b *testing.B) {
			binary := binary
			if c.name == "released" {
				binary = lastRelease(b).binary
			}
			b.Setenv("IMAGEBUMP_SOURCE_URL", "off")
			box, dir := sandboxtest.New(b, ""), multiplied(b, c.copies)
			sandboxtest.PushReferenceTags(b, box, nil)
			box.Inject(sandbox.Delay(c.latency), sandbox.RegistryAPI, sandbox.HubAPI)
			var cpu time.Duration
			var peakKiB int
			for b.Loop() {
				var measured strings.Builder
				cmd := exec.CommandContext(b.Context(), gnuTime, "--format=%M", binary, "report", "--include", "agentic,multinode", "--dir", dir,
					"--hub-url", box.URL(sandbox.HubAPI), "--registry-url", box.URL(sandbox.RegistryAPI))
				cmd.Stderr = &measured
				out, err := cmd.Output()
				must(b, err)
				contains(b, string(out), fmt.Sprintf("%d recipes: %d to update", 208*c.copies, 125*c.copies))
				kiB, err := strconv.Atoi(strings.TrimSpace(measured.String()))
				must(b, err)
				cpu, peakKiB = cpu+cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), max(peakKiB, kiB)
			}
			requests, runs := box.Requests(), float64(b.N)
			b.ReportMetric(cpu.Seconds()/runs, "cpu-s/op")
			b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
			b.ReportMetric(float64(len(requests))/runs, "requests/op")
			b.ReportMetric(float64(sandboxtest.Count(requests, "GET", "/manifests/"))/runs, "manifest-GETs/op")
		})
	}
}

// A child that Go starts inherits its parent's peak memory; one that GNU time starts does not.
func findGNUTime(b *testing.B) string {
	path, err := exec.LookPath("time")
	if err != nil {
		b.Skip("skipped: GNU time is not installed")
	}
	return path
}

func buildBinary(t testing.TB) string {
	binary := filepath.Join(t.TempDir(), "imagebump")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return binary
}

// multiplied copies InferenceX so that each copy of a recipe has a key, a family
// and companions of its own, in the same master file.
func multiplied(b *testing.B, copies int) string {
	files, err := sandbox.ReadFiles(os.DirFS(sandboxtest.Reference(b, "inferencex")))
	must(b, err)
	const companions = "benchmarks/multi_node/srt-slurm-recipes/"
	names := regexp.MustCompile(`(?m)^([a-z][\w.-]+:|  model-prefix: )`)
	paths := regexp.MustCompile(`CONFIG_FILE=(recipes/|` + companions + `)`)
	dir := b.TempDir()
	write := func(path, content string) {
		must(b, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		must(b, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600))
	}
	for path, original := range files {
		content := original
		for i := 1; i < copies; i++ {
			prefix := fmt.Sprint("copy", i)
			if rest, ok := strings.CutPrefix(path, companions); ok {
				write(companions+prefix+"/"+rest, original)
			} else if filepath.Dir(path) == "configs" && strings.HasSuffix(path, "-master.yaml") {
				content += "\n" + names.ReplaceAllStringFunc(paths.ReplaceAllString(original, "${0}"+prefix+"/"), func(name string) string {
					if strings.HasPrefix(name, " ") {
						return name + prefix
					}
					return prefix + name
				})
			}
		}
		write(path, content)
	}
	return dir
}

// BenchmarkRun times whole processes in a repository with 100 open and 5,000
// closed pull requests. The pauses between writes take no time here.
func BenchmarkRun(b *testing.B) {
	for _, name := range []string{"quiet", "opening"} {
		b.Run(name, func(b *testing.B) {
			w, requests := busyWorld(b), 0
			w.call(0, "run")
			for i := 0; b.Loop(); i++ {
				b.StopTimer()
				if name == "opening" {
					w.Decline(w.openPulls()[0].Number)
					w.Commit(sandbox.Main, "Swap the recipe", sandbox.Files{master: recipe(fmt.Sprint("r", i), "h200", "v0.20.0")})
				}
				w.Requests()
				b.StartTimer()
				must(b, w.command("run").Run())
				requests += sandboxtest.Count(w.Requests(), "github ")
			}
			b.ReportMetric(float64(requests)/float64(b.N), "API-requests/op")
		})
	}
}

// BenchmarkOtherPullRequests reads 100 pull requests that each change a master of the real InferenceX.
func BenchmarkOtherPullRequests(b *testing.B) {
	source, w := clone(b, "IMAGEBUMP_INFERENCEX"), simpleWorld(b)
	sandboxtest.PushReferenceTags(b, w.Sandbox, nil)
	w.Git("fetch", "--quiet", "--update-head-ok", source, "+HEAD:"+sandbox.Main)
	w.inCheckout("fetch", "--quiet")
	cpuOfARun := func() time.Duration {
		cmd := w.command("run", "--dry-run")
		must(b, cmd.Run())
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	alone := min(cpuOfARun(), cpuOfARun(), cpuOfARun())
	const name = "configs/nvidia-master.yaml"
	recipes, log := w.Read(sandbox.Main, name), w.Read(sandbox.Main, changelog)
	for i := range 100 {
		w.Propose(fmt.Sprint("topic", i), "", sandbox.Files{name: strings.Replace(recipes, "  image: ", fmt.Sprint("  image: fork", i, "/"), 1), changelog: log + "\n" + oldEntry})
	}
	var cpu time.Duration
	for b.Loop() {
		cpu += cpuOfARun()
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(cpu.Seconds()/float64(b.N)-alone.Seconds(), "added-cpu-s/op")
}

// A release is the source and the binary of a released commit.
type release struct{ source, binary string }

// releasedTrees returns the folders into which .ci/run has checked the releases out, oldest first.
func releasedTrees(t testing.TB) []string {
	trees := filepath.SplitList(os.Getenv("IMAGEBUMP_RELEASED"))
	if len(trees) == 0 {
		t.Skip("skipped: IMAGEBUMP_RELEASED names no checkout of a release")
	}
	return trees
}

func lastRelease(t testing.TB) release {
	trees := releasedTrees(t)
	return buildRelease(t, trees[len(trees)-1])
}

func buildRelease(t testing.TB, source string) release {
	r := release{source, filepath.Join(t.TempDir(), "imagebump")}
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-C", r.source, "-buildvcs=false", "-o", r.binary, "./cmd/imagebump").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return r
}
