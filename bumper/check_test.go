package bumper_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/sandbox"
)

const (
	ownURL   = "https://github.com/o/r/pull/7"
	newEntry = "\n- config-keys:\n    - r\n  description:\n    - \"A new entry\"\n  pr-link: " + ownURL + "\n"
)

func checkBench(t *testing.T) *bench {
	return newBench(t, images(vllm, "v0.18.0-cu130", "v0.20.0", "v0.21.0", "v0.21.0-ubuntu2404", "v0.21.0-x86_64 30 amd64", "nightly")+
		images(vllmROCm, "v0.20.0", "v0.21.0")+images(sglang, "v0.5.12-rocm720-mi35x", "v0.5.18-rocm720-mi35x", "v0.5.18-rocm720-mi30x"))
}

// expectFindings wants each as "severity rule file:line → suggestion", up to any point.
func (b *bench) expectFindings(p bumper.Proposal, want ...string) {
	b.Helper()
	want = slices.DeleteFunc(want, func(w string) bool { return w == "" })
	p.Repository, p.Number, p.URL = "O/R", 7, ownURL
	findings, err := bumper.Check(b.Context(), b.client(), b.rules, p)
	must(b, err)
	if len(findings) != len(want) {
		b.Fatalf("got %+v, want %q", findings, want)
	}
	for i, f := range findings {
		if got := fmt.Sprintf("%s %s %s:%d → %s", f.Severity, f.Rule, f.File, f.Line, f.Suggestion); !strings.HasPrefix(got, want[i]) {
			b.Errorf("got %q (%s), want %q", got, f.Message, want[i])
		}
	}
}

func TestCheckOfImages(t *testing.T) {
	const here, rocm = " " + master + ":2 → ", sglang + ":v0.5.12-rocm720-mi35x"
	for _, c := range []struct{ name, runner, from, to, want string }{
		{"a good bump", "h200", oldImage, newImage, ""},
		{"a bare multi-arch tag on Grace", "gb200", oldImage, newImage, ""},
		{"an untracked image", "h200", "a/b:1", "a/b:2", ""},
		{"an absent tag", "h200", oldImage, vllm + ":v0.21.1", "error tag-not-found" + here + newImage},
		{"an absent digest", "h200", oldImage, newImage + "@sha256:" + strings.Repeat("0", 64), "error tag-not-found" + here + newImage + "@sha256:"},
		{"amd64 on Grace", "gb200", oldImage, vllm + ":v0.21.0-x86_64", "error wrong-platform" + here + newImage},
		{"CUDA on AMD", "mi355x", vllmROCm + ":v0.20.0", newImage, "error wrong-gpu" + here + vllmROCm + ":v0.21.0"},
		{"ROCm on NVIDIA", "h200", oldImage, vllmROCm + ":v0.21.0", "error wrong-gpu" + here + newImage},
		{"mi30x on mi355x", "mi355x", rocm, sglang + ":v0.5.18-rocm720-mi30x", "error wrong-gpu" + here + sglang + ":v0.5.18-rocm720-mi35x"},
		{"another variant", "gb200", vllm + ":v0.18.0-cu130", newImage, "warning variant" + here + newImage + "-ubuntu2404"},
		{"backwards", "h200", newImage, oldImage, "warning downgrade"},
		{"an unknown runner", "vr200", oldImage, newImage, "warning unknown-runner"},
		{"a floating tag", "h200", oldImage, vllm + ":nightly", "warning floating-tag"},
	} {
		t.Run(c.name, func(t *testing.T) {
			oldFault := recipe("old", "mi355x", vllm+":gone")
			p := bumper.Proposal{Base: files(recipe("r", c.runner, c.from) + oldFault), Head: files(recipe("r", c.runner, c.to)+oldFault, changelog, oldEntry+newEntry)}
			checkBench(t).expectFindings(p, c.want)
		})
	}
}

func TestCheckOfTheChangelog(t *testing.T) {
	with := func(old, now string) string { return strings.Replace(oldEntry+newEntry, old, now, 1) }
	const untidy = "warning changelog-invalid " + changelog
	const invalid, rewritten = "error changelog-invalid " + changelog, "error changelog-rewritten " + changelog
	for _, c := range []struct{ name, log, want string }{
		{"a pattern", with("- r\n", "- \"r*\"\n"), ""},
		{"a corrected link", with("pull/1", "pull/2"), ""},
		{"no entry", oldEntry, "error changelog-missing " + master + ":2 → - config-keys:\n    - r\n"},
		{"an entry for another key", with("- r\n", "- old\n"), "error changelog-missing"},
		{"old white space", with("- old\n", "- old \n"), "warning changelog-rewritten " + changelog + ":2"},
		{"an entry at the top", newEntry[1:] + "\n" + oldEntry, "warning changelog-misplaced " + changelog + ":1"},
		{"an old description", with("An old", "Another"), rewritten + ":1"},
		{"an old link", with("https://github.com/o/r/pull/1", "XXX"), rewritten + ":1"},
		{"an old entry is gone", newEntry[1:], rewritten},
		{"no description", with("  description:\n    - \"A new entry\"\n", ""), invalid + ":7"},
		{"a known field", with("- r\n", "- r\n  no-evals: true\n"), ""},
		{"an unknown field", with("- r\n", "- r\n  priority: 1\n"), untidy + ":9"},
		{"an unknown key", with("- r\n", "- rr\n"), invalid + ":8 → r"},
		{"a scenario that selects nothing", with("- r\n", "- r\n  scenario-type: [agentic-coding]\n"), invalid + ":9"},
		{"no separator", oldEntry + newEntry[1:], untidy + ":6"},
		{"two separators", oldEntry + "\n" + newEntry, untidy + ":8"},
		{"no final newline", strings.TrimSuffix(oldEntry+newEntry, "\n"), untidy + ":11"},
		{"an empty last line", oldEntry + newEntry + "\n", untidy + ":12"},
		{"broken YAML", with(`"A new entry"`, `"A new entry`), invalid},
		{"another link", with("pull/7", "pull/8"), "error pr-link " + changelog + ":11 → pr-link: " + ownURL},
		{"a placeholder", with(ownURL, "PRLINK_PLACEHOLDER"), "error pr-link"},
		{"XXX", with(ownURL, "XXX"), "warning pr-link"},
		{"a URL with XXX", with("pull/7", "pull/XXX"), "warning pr-link"},
	} {
		t.Run(c.name, func(t *testing.T) {
			other := recipe("old", "h200", oldImage)
			p := bumper.Proposal{Base: files(recipe("r", "h200", oldImage) + other), Head: files(recipe("r", "h200", newImage)+other, changelog, c.log)}
			checkBench(t).expectFindings(p, c.want)
		})
	}
}

func TestCheckOfCompanions(t *testing.T) {
	tree := func(image, inCompanion, log string) fstest.MapFS {
		return files(recipe("r", "gb200", image, withCompanions("recipes/x.yaml", "../outside.yaml")), changelog, log,
			folder+"x.yaml", "model:\n  container: "+inCompanion+"\nidentity: {container: {image: "+inCompanion+"}}\n")
	}
	b, base := checkBench(t), tree(oldImage, oldImage, oldEntry)
	b.expectFindings(bumper.Proposal{Base: base, Head: tree(newImage, newImage, oldEntry+newEntry)})
	b.expectFindings(bumper.Proposal{Base: base, Head: tree(newImage, oldImage, oldEntry+newEntry)}, "error companion-mismatch "+folder+"x.yaml:2 → "+newImage)
	b.expectFindings(bumper.Proposal{Base: base, Head: tree(oldImage, newImage, oldEntry)}, "error companion-mismatch")
	b.expectFindings(bumper.Proposal{Base: tree(oldImage, newImage, oldEntry), Head: tree(oldImage, newImage+" ", oldEntry)})
}

func TestCheckOfLanguages(t *testing.T) {
	b, same := checkBench(t), files(recipe("r", "h200", oldImage))
	const warning = "warning not-bilingual"
	b.expectFindings(bumper.Proposal{Base: same, Head: same, Title: new("Update r / 升级 r"), Body: new("New image.\n\n新镜像。")})
	b.expectFindings(bumper.Proposal{Base: same, Head: same, Title: new("Update r"), Body: new("Text <!-- 模板 -->")}, warning, warning)
	b.expectFindings(bumper.Proposal{Base: same, Head: same, Title: new("[Klaud Cold] 将 r 的 vLLM 镜像升级至 nightly")}, warning)
	b.rules.Languages = []string{"en"}
	b.expectFindings(bumper.Proposal{Base: same, Head: same, Title: new("Update r")})
}

func TestCheckSaysWhatItCouldNotVerify(t *testing.T) {
	b := checkBench(t)
	b.Inject(sandbox.Status(http.StatusServiceUnavailable), sandbox.RegistryAPI)
	b.expectFindings(bumper.Proposal{Base: files(recipe("r", "h200", oldImage)), Head: files(recipe("r", "h200", newImage), changelog, oldEntry+newEntry)}, "error unverified")
}

func TestCheckOfDigests(t *testing.T) {
	b := checkBench(t)
	old, now := "@"+b.Registry.Digest(vllm, "v0.20.0", ""), "@"+b.Registry.Digest(vllm, "v0.21.0", "")
	moveTo := func(image string) bumper.Proposal {
		return bumper.Proposal{Base: files(recipe("r", "h200", oldImage+old)), Head: files(recipe("r", "h200", image), changelog, oldEntry+newEntry)}
	}
	b.expectFindings(moveTo(newImage+old), "error stale-digest "+master+":2 → "+newImage+now)
	b.Registry.Untag(vllm, "v0.21.0")
	b.expectFindings(moveTo(newImage + now))
}

func TestARevertIsOnlyWarnedOf(t *testing.T) {
	b := checkBench(t)
	b.rules.Languages = []string{"en"}
	p := bumper.Proposal{Base: files(recipe("r", "h200", newImage), changelog, oldEntry+newEntry), Head: files(recipe("r", "h200", oldImage))}
	for title, severity := range map[string]string{`[AMD] Revert "Update r"`: "warning", "Do not revert it": "error"} {
		p.Title = &title
		b.expectFindings(p, "warning downgrade", severity+" changelog-missing", severity+" changelog-rewritten")
	}
}

func TestWhatTheBotWritesPassesTheCheck(t *testing.T) {
	b := editBench(t)
	reg := b.client()
	rapid.Check(t, func(rt *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(rt, "choice") }
		log := pick("", "# Entries.\n", "---\n", "\ufeff") + strings.Repeat(oldEntry+pick("", "\n", "  \n"), rapid.IntRange(0, 3).Draw(rt, "entries"))
		log = strings.TrimSuffix(log, pick("", "\n")) + pick("", "", "\n  \n", "\n\n\n", "\n# The end.\n", "\n  ")
		recipes := recipe("r", "h200", oldImage, pick("", agentic, withCompanions("recipes/x.yaml"))) + recipe(pick("r-mtp", "s", "on"), "h200", oldImage, pick("", agentic))
		ending := pick("\n", "\r\n")
		base := files(strings.ReplaceAll(recipes, "\n", ending), changelog, strings.ReplaceAll(log, "\n", ending), folder+"x.yaml", "model: {container: "+oldImage+"}")
		plan, err := b.load(base).Bump(t.Context(), reg, today, bumper.Request{Engine: "vllm", Target: "latest", OnePR: pick("", "one") != ""})
		must(t, err)
		head := maps.Clone(base)
		for path, content := range b.edited(plan) {
			head[path] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(content, b.rules.Placeholder, ownURL))}
		}
		if findings, err := bumper.Check(t.Context(), reg, b.rules, bumper.Proposal{Base: base, Head: head, Number: 7}); err != nil || len(findings) > 0 {
			rt.Fatalf("%+v, %v for %q", findings, err, head[changelog].Data)
		}
	})
}
