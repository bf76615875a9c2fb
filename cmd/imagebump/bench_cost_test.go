package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// A cost is that of one whole process, with the programs that it starts.
type cost struct{ seconds, cpu, peakMiB, requests, sourceMB float64 }

// A meter runs binaries in a world.
type meter struct {
	*world
	b       *testing.B
	fetched atomic.Int64
}

func newMeter(b *testing.B, w *world) *meter {
	m := &meter{world: w, b: b}
	w.Inject(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(counting{ResponseWriter: rw, total: &m.fetched}, r)
	}, sandbox.Source)
	return m
}

type counting struct {
	http.ResponseWriter
	total *atomic.Int64
}

func (c counting) Write(data []byte) (int, error) {
	c.total.Add(int64(len(data)))
	return c.ResponseWriter.Write(data)
}

func (c counting) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// measure fails unless the output has what is wanted, since a run that gives up is quick.
func (m *meter) measure(binary, cacheDir, line, want string) cost {
	report := filepath.Join(m.b.TempDir(), "peak")
	cmd := exec.CommandContext(m.b.Context(), findGNUTime(m.b), append([]string{"--quiet", "--format=%M", "--output", report, binary}, strings.Fields(line)...)...)
	m.variables["IMAGEBUMP_CACHE_DIR"] = cacheDir
	cmd.Dir, cmd.Env = m.dir, m.command().Env
	m.Requests()
	m.fetched.Store(0)
	start := time.Now()
	out, _ := cmd.CombinedOutput()
	took := time.Since(start)
	contains(m.b, string(out), want)
	kiB, err := strconv.ParseFloat(strings.TrimSpace(readFile(m.b, report)), 64)
	must(m.b, err)
	return cost{
		seconds: took.Seconds(), cpu: (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(),
		peakMiB: kiB / 1024, requests: float64(len(m.Requests())), sourceMB: float64(m.fetched.Load()) / 1e6,
	}
}

// reportMedians names each figure with a prefix, and returns them.
func reportMedians(b *testing.B, prefix string, runs []cost) cost {
	median := func(unit string, of func(cost) float64) float64 {
		value := slices.Sorted(slices.Values(lists.Map(runs, of)))[len(runs)/2]
		b.ReportMetric(value, prefix+unit)
		return value
	}
	b.ReportMetric(0, "ns/op")
	return cost{
		seconds:  median("s", func(c cost) float64 { return c.seconds }),
		cpu:      median("cpu-s", func(c cost) float64 { return c.cpu }),
		peakMiB:  median("MiB", func(c cost) float64 { return c.peakMiB }),
		requests: median("requests", func(c cost) float64 { return c.requests }),
		sourceMB: median("source-MB", func(c cost) float64 { return c.sourceMB }),
	}
}

// BenchmarkInferenceX runs each command in turns with the last release. docs/speed.md has the method.
func BenchmarkInferenceX(b *testing.B) {
	w := realWorld(b)
	sandboxtest.PushReferenceTags(b, w.Sandbox, nil)
	must(b, w.HostSource(w.variables["IMAGEBUMP_SOURCE_URL"]))
	w.variables["IMAGEBUMP_SOURCE_URL"] = w.URL(sandbox.Source)
	ours, released, m := buildBinary(b), lastRelease(b).binary, newMeter(b, w)

	alone := b.TempDir()
	writeFiles(b, alone, sandbox.Files{"compose.yaml": "services:\n  llm:\n    image: " + vllm + ":v0.19.1\n    command: a/b --disable-log-requests\n"})

	const report, scripts = "report --include agentic,multinode", "lint benchmarks/single_node/fixed_seq_len/"
	for _, c := range []struct {
		name, line, want string
		cold             bool
	}{
		{name: "report-warm", line: report, want: "208 recipes"},
		{name: "json-warm", line: report + " --format json", want: "Checked"},
		{name: "lint-file-cold", line: scripts + "dsr1_fp8_h200.sh", want: "Checked in full", cold: true},
		{name: "lint-variables-cold", line: scripts + "dsr1_fp8_b200.sh", want: "Checked in full", cold: true},
		{name: "lint-compose-cold", line: "lint --dir " + alone, want: "Checked in full", cold: true},
		{name: "lint-all-cold", line: "lint", want: "Checked in full", cold: true},
		{name: "lint-all-warm", line: "lint", want: "Checked in full"},
	} {
		b.Run(c.name, func(b *testing.B) {
			binaries, caches := []string{ours, released}, b.TempDir()
			runs := make([][]cost, len(binaries))
			round := func() {
				for i, binary := range binaries {
					cache := filepath.Join(caches, fmt.Sprint(i))
					if c.cold {
						must(b, os.RemoveAll(cache))
					}
					runs[i] = append(runs[i], m.measure(binary, cache, c.line, c.want))
				}
			}
			round() // It fills the cache, and does not count.
			for b.Loop() {
				round()
			}
			b.ReportMetric(reportMedians(b, "", runs[0][1:]).seconds/reportMedians(b, "released-", runs[1][1:]).seconds, "ratio")
		})
	}
}

// BenchmarkTenfold compares the time and the memory for some pins, files or overlays with that for ten times as many.
func BenchmarkTenfold(b *testing.B) {
	const base = "kind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: '" + vllm + ":v0.20.0', args: [--model, m]}]}\n"
	binary := buildBinary(b)
	for _, c := range []struct {
		name  string
		count int
		file  func(i int) (name, content string)
	}{
		{"pins", 200, func(i int) (string, string) { return fmt.Sprint("p", i, "/pod.yaml"), base }},
		{"files", 5000, func(i int) (string, string) {
			return fmt.Sprintf("d%d/f%d.yaml", i/100, i), strings.Repeat("key: some value\n", 128)
		}},
		{"scripts", 100, func(i int) (string, string) {
			return fmt.Sprint("s/", i, ".sh"), "source ./common.sh\ndocker run " + vllm + ":v0.20.0 --model m $ARGS\n"
		}},
		{"resources", 100, func(i int) (string, string) {
			return fmt.Sprint("r/", i, ".yaml"), strings.Replace(base, "name: a", fmt.Sprint("name: a", i), 1)
		}},
		{"overlays", 100, func(i int) (string, string) {
			return fmt.Sprint("o", i, "/kustomization.yaml"), "resources: [../base]\nimages: [{name: " + vllm + ", newTag: v0.20.0}]\n"
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			meters := lists.Map([]int{c.count, 10 * c.count}, func(count int) *meter {
				files := sandbox.Files{"base/pod.yaml": base, "base/kustomization.yaml": "resources: [pod.yaml]"}
				switch c.name {
				case "scripts":
					files["s/common.sh"] = "ARGS='--seed 1'\n"
				case "resources":
					files["r/kustomization.yaml"] = "resources:\n"
					for i := range count {
						files["r/kustomization.yaml"] += fmt.Sprint("- ", i, ".yaml\n")
					}
				}
				for i := range count {
					name, content := c.file(i)
					files[name] = content
				}
				w := worldOf(b, sandboxtest.New(b, twoImages), sandbox.Files{"README.md": "x"})
				writeFiles(b, w.dir, files)
				w.inCheckout("add", ".")
				w.variables["IMAGEBUMP_SOURCE_URL"] = "builtin"
				return newMeter(b, w)
			})
			var few, many []cost
			for b.Loop() {
				few = append(few, meters[0].measure(binary, "", "report --format json", `"coverage": "full"`))
				many = append(many, meters[1].measure(binary, "", "report --format json", `"coverage": "full"`))
			}
			small, large := reportMedians(b, "", few), reportMedians(b, "tenfold-", many)
			b.ReportMetric(large.seconds/small.seconds, "time-ratio")
			b.ReportMetric(large.peakMiB/small.peakMiB, "memory-ratio")
		})
	}
}
