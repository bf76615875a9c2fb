package bumper_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestEachRecipeGetsItsOwnVariant(t *testing.T) {
	b := newBench(t, images(sglang, "v0.5.9-cu130", "v0.5.10-cu130", "v0.5.9-rocm720-mi30x", "v0.5.10-rocm720-mi30x"))
	b.expect(b.plan(files(recipe("a", "h200", sglang+":v0.5.9-cu130")+recipe("b", "mi300x", sglang+":v0.5.9-rocm720-mi30x"))),
		"update newer-release v0.5.10-cu130", "update newer-release v0.5.10-rocm720-mi30x")
}

func TestATagWithoutAManifestIsRejected(t *testing.T) {
	b := newBench(t, images(vllm, "v0.11.0", "v0.11.1", "v0.11.2"))
	b.Registry.LoseManifest(vllm, "v0.11.2")
	for _, b.hubOff = range []bool{false, true} {
		e, err := b.load(files(recipe("r", "h200", vllm+":v0.11.0"))).Explain(t.Context(), b.client(), today, "r")
		must(t, err)
		if verdict(e.Recipe) != "update newer-release v0.11.1" || e.Recipe.Digest != b.Registry.Digest(vllm, "v0.11.1", "") {
			t.Errorf("got %+v", e.Recipe)
		}
		contains(t, fmt.Sprint(e.Candidates), "v0.11.2 false is listed, but the registry has no manifest")
	}
}

func TestExplainRanksCommitNightliesByPushTime(t *testing.T) {
	oldest := "nightly-" + strings.Repeat("0f", 20)
	b := newBench(t, images(vllmROCm, "nightly-"+shaA+" 3", "nightly-"+shaB+" 2", "nightly-"+shaC+" 1", oldest+" 20"))
	e, err := b.load(files(recipe("r", "mi355x", vllmROCm+":"+oldest))).Explain(t.Context(), b.client(), today, "r")
	must(t, err)
	var order []string
	for _, c := range e.Candidates {
		order = append(order, strings.TrimPrefix(c.Tag, "nightly-"))
	}
	if !slices.Equal(order, []string{shaC, shaB, shaA}) || e.Toolkit != "" {
		t.Errorf("got %+v", e)
	}
}

func TestDigests(t *testing.T) {
	b := newBench(t, images(vllm, "v0.20.0", "v0.21.0", "nightly 1"))
	digest := func(tag, arch string) string { return b.Registry.Digest(vllm, tag, arch) }
	stale := "sha256:" + strings.Repeat("0", 64)
	for pin, want := range map[string]string{
		"v0.20.0":                               "v0.21.0",
		"v0.20.0@" + digest("v0.20.0", ""):      "v0.21.0@" + digest("v0.21.0", ""),
		"v0.20.0@" + digest("v0.20.0", "arm64"): "v0.21.0@" + digest("v0.21.0", "arm64"),
		"v0.20.0@" + stale:                      "v0.21.0@" + digest("v0.21.0", ""),
		"nightly@" + stale:                      "nightly@" + digest("nightly", ""),
	} {
		plan := b.plan(files(recipe("r", "gb200", vllm+":"+pin)))
		if got := b.edited(plan)[master]; got != recipe("r", "gb200", vllm+":"+want) {
			t.Errorf("%s gives:\n%s", pin, got)
		}
		contains(t, plan.Changes[0].Body()[0], "digest `sha256:")
	}
	b.expect(b.plan(files(recipe("r", "gb200", vllm+":nightly@"+digest("nightly", "")))), "current up-to-date")
	if n := sandboxtest.Count(b.Requests(), "GET", stale); n > 0 {
		t.Errorf("the old digest was fetched %d times", n)
	}
}

func TestARateLimitNeverPicksAnOlderTag(t *testing.T) {
	var tags []string
	var recipes string
	for i := range 500 {
		tags = append(tags, fmt.Sprintf("v0.%d.0 30 amd64", i))
	}
	for i := range 30 {
		recipes += recipe(fmt.Sprint("r", i), "gb200", vllm+":v0.20.0")
	}
	b := newBench(t, images(vllm, append(tags, "v0.480.0")...))
	b.hubOff = true
	b.expect(b.plan(files(recipes)), slices.Repeat([]string{"update newer-release v0.480.0"}, 30)...)
	requests := b.Requests()
	if lists, looks := sandboxtest.Count(requests, "tags/list"), sandboxtest.Count(requests, "manifests/v0.499.0"); lists != 2 || looks != 1 {
		t.Errorf("%d pages and %d looks at one tag, want a full page, an empty one, and one look", lists, looks)
	}
	b.Inject(sandbox.Status(http.StatusTooManyRequests).After(5).On("GET", "/manifests/"), sandbox.RegistryAPI)
	b.expect(b.plan(files(recipes)), slices.Repeat([]string{"unknown lookup-failed"}, 30)...)
}

func TestAFailingHubLeavesOnlyCommitNightliesUnknown(t *testing.T) {
	b := newBench(t, images(vllm, "v0.20.0", "v0.21.0", "nightly-"+shaA, "nightly-"+shaB+" 1"))
	b.Inject(sandbox.Status(http.StatusBadGateway), sandbox.HubAPI)
	b.expect(b.plan(files(recipe("a", "h200", vllm+":v0.20.0")+recipe("b", "h200", vllm+":nightly-"+shaA))), "update newer-release v0.21.0", "unknown lookup-failed")
}

func TestKindsAreOptInByTheirFields(t *testing.T) {
	b := newBench(t, images(vllm, "v0.20.0", "v0.21.0"))
	fsys := files(recipe("agentic-by-name", "h200", vllm+":v0.20.0") + recipe("b", "h200", vllm+":v0.20.0", agentic) + recipe("c-x", "h200", vllm+":v0.20.0", "  multinode: true\n"))
	const moves, waits = "update newer-release v0.21.0", "held opt-in v0.21.0"
	b.rules.Include = nil
	b.expect(b.plan(fsys), moves, waits, waits)
	b.expect(b.plan(fsys, "C-X"), moves)
	b.expect(b.plan(fsys, "x"), waits)
	b.rules.Include = []string{"agentic"}
	b.expect(b.plan(fsys), moves, moves, waits)
}

func TestFilters(t *testing.T) {
	b := newBench(t, "")
	var recipes string
	for _, key := range []string{"k2.5-int4-b200", "k2.5-int4-b200-mtp", "k2.5-int4-gb200", "k2.5-fp4-b300", "q-fp4-b200"} {
		recipes += recipe(key, "b200", "some/other:v1")
	}
	for filter, want := range map[string]string{
		"b200":            "k2.5-int4-b200 k2.5-int4-b200-mtp q-fp4-b200",
		"K2.5 b300,gb200": "k2.5-int4-gb200 k2.5-fp4-b300",
		"k2.5-int4-b200":  "k2.5-int4-b200",
		"int4-*200 mtp":   "k2.5-int4-b200-mtp",
		"q*":              "q-fp4-b200",
	} {
		var keys []string
		for _, r := range b.plan(files(recipes), strings.Fields(filter)...).Recipes {
			keys = append(keys, r.Key)
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("%q matches %q, want %q", filter, got, want)
		}
	}
	_, err := b.load(files(recipes)).Plan(t.Context(), b.client(), today, "b301")
	contains(t, fmt.Sprint(err), `no recipe matches "b301"; the nearest keys are k2.5-fp4-b300`)
}

func TestHolds(t *testing.T) {
	const moves, waits = "update newer-release v0.22.0", "held hold v0.22.0"
	day := today.Truncate(24 * time.Hour)
	for name, c := range map[string]struct {
		hold bumper.Hold
		want string
	}{
		"by recipe":              {bumper.Hold{Recipes: "*-power-ab"}, waits},
		"of another recipe":      {bumper.Hold{Recipes: "b200"}, moves},
		"by a version without v": {bumper.Hold{Tags: "0.22.0"}, "update newer-release v0.21.0"},
		"by the pin's tag":       {bumper.Hold{Tags: "v0.20.*"}, waits},
		"by the target's tag":    {bumper.Hold{Tags: "v0.22.*"}, "update newer-release v0.21.0"},
		"on its last day":        {bumper.Hold{Recipes: "*", Until: day}, waits},
		"after its last day":     {bumper.Hold{Recipes: "*", Until: day.AddDate(0, 0, -1)}, moves},
		"of a tag, for others":   {bumper.Hold{Recipes: "b200", Tags: "v0.22.*"}, moves},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, images(vllm, "v0.20.0", "v0.21.0", "v0.22.0"))
			b.rules.Holds = []bumper.Hold{c.hold}
			b.expect(b.plan(files(recipe("r-power-ab", "h200", vllm+":v0.20.0"))), c.want)
		})
	}
	b := newBench(t, images(vllm, "v0.20.0", "v0.22.0"))
	plan := b.plan(files(recipe("r", "h200", vllm+":v0.20.0  # imagebump: hold 等待复测")))
	b.expect(plan, waits)
	contains(t, plan.Recipes[0].Message, "等待复测")
}

func TestConfiguredRunnersAndImages(t *testing.T) {
	b := newBench(t, images(vllm, "v0.20.0", "v0.21.0", "v0.22.0 30 amd64")+images("nvidia/trt",
		"1.3.0rc9", "1.3.0rc23", "1.3.0rc23.post1", "1.4.0-devel", "nightly_202608201032", "nightly_202609010915", "weird"))
	host := strings.TrimPrefix(b.URL(sandbox.RegistryAPI), "http://")
	b.rules.Runners = []engine.Machine{{SKU: "vr200", Archs: []string{"arm64"}, GPU: "cuda"}}
	b.rules.Images = []engine.Listed{{Repository: host + "/nvidia/trt", Name: "TensorRT-LLM"}}
	plan := b.plan(files(recipe("a", "vr200", vllm+":v0.20.0") + recipe("b", "b200", host+"#nvidia/trt:1.3.0rc9") +
		recipe("c", "b200", host+"/nvidia/trt:nightly_202608201032") + recipe("d", "b200", host+"/nvidia/trt:weird")))
	b.expect(plan, "update newer-release v0.21.0", "update newer-release 1.3.0rc23.post1", "update newer-nightly nightly_202609010915", "held custom-build")
	contains(t, b.edited(plan)[master], host+"#nvidia/trt:1.3.0rc23.post1")
}

func TestDeadPinsGoFirstAndThenTheStalest(t *testing.T) {
	b := newBench(t, images(vllm, "v0.20.0 90", "v0.21.0 60", "v0.22.0"))
	var order []string
	for _, c := range b.plan(files(recipe("a", "h200", vllm+":v0.21.0") + recipe("b", "h200", vllm+":v0.20.0") + recipe("c", "h200", vllm+":v0.21.1"))).Changes {
		order = append(order, c.Targets[0].Key)
	}
	if !slices.Equal(order, []string{"c", "b", "a"}) {
		t.Errorf("the order is %v", order)
	}
}

func TestTheTextOfAChange(t *testing.T) {
	b := newBench(t, images(vllmROCm, "v0.20.0", "v0.21.0", "v0.33.0", "nightly-"+shaB+" 1"))
	c := b.plan(files("# Tuned on v0.20.0.\n" + recipe("k-mi325x", "mi325x", vllmROCm+":v0.20.0") + recipe("k-mi325x-mtp", "mi325x", vllmROCm+":v0.21.0"))).Changes[0]
	if want := "[Klaud Cold] Update k-mi325x (+mtp) vLLM ROCm image to v0.33.0 / 升级镜像"; c.Title != want || c.Branch != "imagebump/k-fp8-mi325x-f-v0.33.0" {
		t.Errorf("got %q on %q", c.Title, c.Branch)
	}
	contains(t, c.Body()[0], "compare/v0.20.0...v0.33.0", "compare/v0.21.0...v0.33.0", "from ROCm 7.2 to ROCm 10.0", "`"+master+":1` names the old tag")
	contains(t, c.Body()[1], "## 中文说明", "compare/v0.20.0...v0.33.0", "ROCm 10.0")
	contains(t, c.CommitMessage(), "Update k-mi325x (+mtp) vLLM ROCm image to v0.33.0\n\n将 ")

	dead := b.plan(files(strings.Replace(recipe("k", "mi325x", vllmROCm+":nightly-"+shaA), "k:", `"@alice #12 ..":`, 1))).Changes[0]
	contains(t, dead.Body()[0], "it is unproven that the new one is later", "`@alice #12 ..`")
}

func TestTheDigestIsWhatRuns(t *testing.T) {
	b := newBench(t, images(vllm, "v0.25.0", "nightly-"+shaA+" 40", "nightly-"+shaB+" 1"))
	release, nightly := "v0.25.0@"+b.Registry.Digest(vllm, "v0.25.0", ""), "nightly-"+shaA+"@"+b.Registry.Digest(vllm, "nightly-"+shaA, "")
	pins := files(recipe("a", "h200", vllm+":"+release) + recipe("b", "h200", vllm+":"+nightly))
	b.Registry.Untag(vllm, "nightly-"+shaA)
	b.Registry.Push(vllm, "v0.25.0", today.AddDate(0, 0, -5), "amd64")
	b.expect(b.plan(pins), "current up-to-date", "update newer-nightly nightly-"+shaB)

	dead := b.plan(files(recipe("a", "h200", vllm+":v0.25.0@sha256:"+strings.Repeat("0", 64))))
	b.expect(dead, "update newer-digest v0.25.0 missing")
	contains(t, b.edited(dead)[master], "v0.25.0@"+b.Registry.Digest(vllm, "v0.25.0", ""))
	contains(t, b.edited(dead)[changelog], "from v0.25.0@sha256:000")
	if standing := dead.Assess(t.Context(), dead.Changes[0].Targets[0]); standing != (bump.Standing{}) {
		t.Errorf("the new digest stands as %+v", standing)
	}

	b.rules.AlwaysDigest = true
	contains(t, b.edited(b.plan(files(recipe("a", "h200", vllm+":v0.24.0"))))[master], "v0.25.0@sha256:")
}

func TestABareNightlyFollowsTheDefaultToolkit(t *testing.T) {
	b, november := newBench(t, images(vllmROCm, "nightly-"+shaA+" 1")), time.Date(2026, 11, 10, 0, 0, 0, 0, time.UTC)
	b.Registry.Push(vllmROCm, "nightly-"+shaB, november, "amd64")
	for pin, says := range map[string]string{shaA: "from ROCm 7.2 to ROCm 10.0**, because", shaC: "from ROCm 7.2 to ROCm 10.0** if the old nightly"} {
		plan, err := b.load(files(recipe("r", "mi355x", vllmROCm+":nightly-"+pin))).Plan(t.Context(), b.client(), november)
		must(t, err)
		contains(t, plan.Changes[0].Body()[0], says)
	}
}

func TestATitleNamesOnlyATagThatAllGoTo(t *testing.T) {
	b := newBench(t, images(vllm, "v0.20.0", "v0.20.0-cu129", "v0.21.0", "v0.21.0-cu129", "v0.20.1"))
	c := b.plan(files(recipe("k", "h200", oldImage) + recipe("k-mtp", "h200", oldImage+"-cu129") + recipe("k-x", "h200", vllm+":v0.20.1"))).Changes[0]
	if c.Title != "[Klaud Cold] Update k (+2 more) vLLM images / 更新 k 等 3 个配方的 vLLM 镜像" || strings.Count(c.Body()[0], "The registry serves") != 2 {
		t.Errorf("got %s\n%s", c.Title, c.Body()[0])
	}
}

// The race detector is the judge here.
func TestThePreflightHoldsAnEarlierProposalAndAReportAgrees(t *testing.T) {
	b := newBench(t, images(vllm, "v0.20.0", "v0.21.0"))
	const patch = "patch -p1 -d /usr/lib/site-packages/vllm < fix.diff\n"
	for helper, held := range map[string]bool{patch: false, "# For v0.20.0.\n" + patch: true, "# For v0.20.0.\n": false} {
		tree := files("r: {image: '" + vllm + ":v0.20.0', runner: h200, model-prefix: m, precision: fp8}\n")
		tree["benchmarks/single_node/fixed_seq_len/m_fp8_h200.sh"] = &fstest.MapFile{Data: []byte("source ../../../.hidden/helper\nvllm serve m\n")}
		tree[".hidden/helper"] = &fstest.MapFile{Data: []byte(helper)}
		plan := b.plan(tree)
		standing := plan.Assess(t.Context(), bump.Target{Key: "r", From: vllm + ":v0.20.0", To: vllm + ":v0.21.0"})
		if standing.Held != held || (plan.Recipes[0].Reason == string(reason.PatchedEngine)) != held {
			t.Errorf("with %q, it is %s and %+v", helper, plan.Recipes[0].Reason, standing)
		}
	}
}

func TestAPlanCanBeAssessedConcurrently(t *testing.T) {
	b := editBench(t)
	plan := b.plan(files(recipe("r", "h200", newImage)))
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			if got := plan.Assess(t.Context(), bump.Target{Key: "r", From: vllm + ":v0.19.0", To: oldImage}); got != (bump.Standing{Reached: true}) {
				t.Errorf("got %+v", got)
			}
		})
	}
	callers.Wait()
}

func TestNoHoldIsSilent(t *testing.T) {
	b := editBench(t)
	const image, rest = "  image: " + oldImage, "\n  runner: h200\n"
	for source, held := range map[string]bool{
		"# imagebump: hold\nr:\n" + image + rest:                    true,
		"r: # imagebump: hold\n" + image + rest:                     true,
		"r:\n  # Slow decoding. imagebump: hold\n" + image + rest:   true,
		"r:\n" + image + " # see the study; imagebump: hold" + rest: true,
		"# imagebump: hold\n\nr:\n" + image + rest:                  false,
		"r:\n" + image + " # imagebump hold" + rest:                 false,
		"r:\n  runner: h200 # imagebump: hold\n" + image + "\n":     false,
	} {
		if got, warnings := b.plan(files(source)).Recipes[0].Status, b.load(files(source)).Warnings(); (got == bumper.StatusHeld) != held || (len(warnings) == 0) != held {
			t.Errorf("%q is %s, with the warnings %q", source, got, warnings)
		}
	}
	b.rules.Holds = []bumper.Hold{{Recipes: "r"}, {Tags: "v1"}, {Recipes: "r,kimmi"}}
	if warnings := b.load(files(recipe("r", "h200", oldImage))).Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], `no recipe matches "kimmi"`) {
		t.Errorf("got %q", warnings)
	}
	b = newBench(t, images(vllm, "v0.20.0-cu129", "v0.21.0-cu129"))
	b.rules.Holds = []bumper.Hold{{Tags: "0.21.0"}}
	b.expect(b.plan(files(recipe("r", "h200", oldImage+"-cu129"))), "held hold")
}
