package choose

import (
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestSchedule(t *testing.T) {
	v21 := []string{"v0.18.0-cu130", "v0.21.0", "v0.21.0-cu129", "v0.21.0-ubuntu2404", "v0.21.0-cu129-ubuntu2404", "v0.21.0-aarch64-ubuntu2404 30 arm64", "v0.21.0-x86_64 30 amd64"}
	for _, c := range []struct {
		name, runner, repository, pin string
		tags                          []string // The pin is live unless want says missing.
		want, says                    string
	}{
		{"numbers, not text", "h200", sglang, "v0.5.8", []string{"v0.5.9", "v0.5.10"}, "update newer-release v0.5.10", ""},
		{"flavour and line stay", "h200", sglang, "v0.5.9-cu130", []string{"v0.5.10-cu130", "v0.5.11-cu130-runtime", "v0.5.11-cu129"}, "update newer-release v0.5.10-cu130", ""},
		{"runtime stays", "h200", sglang, "v0.5.12-runtime", []string{"v0.5.13-runtime", "v0.5.14"}, "update newer-release v0.5.13-runtime", ""},
		{"an rc goes to the final", "h200", vllm, "v0.11.0rc9", []string{"v0.11.0rc14", "v0.11.0"}, "update newer-release v0.11.0", ""},
		{"an rc goes to a later rc", "h200", vllm, "v0.11.0rc9", []string{"v0.11.0rc14"}, "update newer-release v0.11.0rc14", ""},
		{"a final gets no rc", "h200", vllm, "v0.11.0", []string{"v0.12.0rc1"}, "current up-to-date", ""},
		{"a post follows its final", "h200", sglang, "v0.5.12", []string{"v0.5.12.post1"}, "update newer-release v0.5.12.post1", ""},
		{"a release gets no nightly or custom build", "h200", vllm, "v0.21.0", []string{"nightly-" + shaA, "v0.22.0-base", "latest"}, "current up-to-date", ""},
		{"Grace prefers ubuntu2404", "gb200", vllm, "v0.18.0-cu130", v21, "update newer-release v0.21.0-ubuntu2404", ""},
		{"the bare tag is now CUDA 13", "b200", vllm, "v0.18.0-cu130", v21, "update newer-release v0.21.0", ""},
		{"Grace keeps its own variant", "gb200", vllm, "v0.20.0", v21, "update newer-release v0.21.0", ""},
		{"Grace leaves an amd64-only tag", "gb300", vllm, "v0.20.0", []string{"v0.21.0 30 amd64", "v0.21.0-aarch64 30 arm64"}, "update newer-release v0.21.0-aarch64", ""},
		{"multi-arch is preferred to fewer changes", "h200", sglang, "v0.5.9-cu130-amd64", []string{"v0.5.12-amd64 30 amd64", "v0.5.12"}, "update newer-release v0.5.12", ""},
		{"then the fewest changes", "h200", vllm, "v0.20.0-x86_64-ubuntu2404", []string{"v0.21.0", "v0.21.0-ubuntu2404"}, "update newer-release v0.21.0-ubuntu2404", ""},
		{"the likeliest loser speaks", "gb200", vllm, "v0.20.0", []string{"v0.21.0-cu129", "v0.21.0-x86_64-ubuntu2404 30 amd64"}, "held no-platform", "x86_64"},
		{"a release of exactly min-age moves", "h200", vllm, "v0.20.0", []string{"v0.21.0 1"}, "update newer-release v0.21.0", ""},
		{"the GPU token stays", "mi355x", sglang, "v0.5.12-rocm720-mi35x", []string{"v0.5.13-rocm720-mi30x"}, "held wrong-gpu", "mi35x"},
		{"a nightly of exactly the interval stays", "b200", vllm, "nightly-" + shaB, []string{"nightly-" + shaB + " 7", "nightly-" + shaA + " 1"}, "held too-new nightly-" + shaA, "2026-09-06"},
		{"a nightly for another CPU", "gb200", vllm, "nightly-" + shaB, []string{"nightly-" + shaA + " 1 amd64"}, "held no-platform", ""},
		{"a stream 14 days behind a release", "b200", sglang, "nightly-dev-20260823-aaaaaaaa", []string{"nightly-dev-20260823-aaaaaaaa 14", "v0.5.18 0"}, "held line-ended", "stalled"},
		{"13 days are not enough", "b200", sglang, "nightly-dev-20260823-aaaaaaaa", []string{"nightly-dev-20260823-aaaaaaaa 14", "v0.5.18 1"}, "current up-to-date", ""},
		{"a dated stream goes on", "b200", sglang, "nightly-dev-20260801-aaaaaaaa", []string{"nightly-dev-cu13-20260905-bbbbbbbb 1"}, "held line-ended", "2026-09-05"},
		{"a dead stream", "b200", sglang, "nightly-dev-20260801-aaaaaaaa", []string{"nightly-dev-20260701-bbbbbbbb"}, "held line-ended missing", "nothing later"},
		{"the default's line ends", "b200", vllm, "v0.20.0-cu129", []string{"v0.21.0"}, "held line-ended", "--variant cu130"},
		{"the name proves no platform", "gb200", vllm, "v0.20.0", []string{"v0.21.0-aarch64 30 amd64"}, "held no-platform", "linux/arm64"},
		{"per-arch tags ended", "b200", sglang, "v0.5.9-cu130-amd64", []string{"v0.5.12", "v0.5.12-cu130", "v0.5.12-cu129"}, "update newer-release v0.5.12-cu130", ""},
		{"ROCm never switches unasked", "mi355x", sglang, "v0.5.12-rocm700-mi35x", []string{"v0.5.18-rocm700-mi35x", "v0.5.18-rocm700-mi30x", "v0.5.19-rocm720-mi35x"}, "update newer-release v0.5.18-rocm700-mi35x", ""},
		{"ROCm tokens are names", "mi325x", sglang, "v0.5.12-rocm10-mi30x", []string{"v0.5.18-rocm100-mi30x", "v0.5.18-rocm100-mi35x"}, "update newer-release v0.5.18-rocm100-mi30x", ""},
		{"a line ends", "mi355x", sglang, "v0.5.18-rocm700-mi35x", []string{"v0.5.19-rocm720-mi35x"}, "held line-ended", "imagebump bump sglang v0.5.19 r --variant rocm720"},
		{"a young release holds back the one before", "h200", vllm, "v0.20.0", []string{"v0.21.0", "v0.22.0 0.5"}, "held too-new v0.22.0", ""},
		{"so does one whose variant is still to come", "h200", vllm, "v0.20.0-cu129", []string{"v0.21.0-cu129", "v0.22.0 0.1"}, "held too-new", ""},
		{"a dead release", "h200", vllm, "v0.20.0", []string{"v0.21.0"}, "update newer-release v0.21.0 missing", ""},
		{"dated nightlies go by date, not version", "mi355x", sglangROCm, "v0.5.17-rocm720-mi35x-20260801", []string{
			"v0.5.19-rocm720-mi35x-20260830 7", "v0.5.18-rocm720-mi35x-20260905 1", "v0.5.18-rocm700-mi35x-20260906 0", "v0.5.18-rocm720-mi30x-20260906 0",
		}, "update newer-nightly v0.5.18-rocm720-mi35x-20260905", ""},
		{"equal dates go by push time", "b200", sglang, "nightly-dev-20260801-aaaaaaaa", []string{"nightly-dev-20260905-ffffffff 1.2", "nightly-dev-20260905-bbbbbbbb 1.1"}, "update newer-nightly nightly-dev-20260905-bbbbbbbb", ""},
		{"commit nightlies go by push time", "b200", vllm, "nightly-" + shaB, []string{"nightly-" + shaA + " 1", "nightly-" + shaC + " 2", "cu129-nightly-" + shaC + " 0"}, "update newer-nightly nightly-" + shaA, ""},
		{"a tie is not newer", "b200", vllm, "nightly-" + shaB, []string{"nightly-" + shaA + " 30"}, "current up-to-date", ""},
		{"a young nightly pin stays", "b200", vllm, "nightly-" + shaB, []string{"nightly-" + shaB + " 3", "nightly-" + shaA + " 1"}, "held too-new nightly-" + shaA, ""},
		{"a dead nightly moves at once", "b200", vllm, "nightly-" + shaB, []string{"nightly-" + shaA + " 1"}, "update newer-nightly nightly-" + shaA + " missing", ""},
		{"a stream stalls", "b200", vllm, "cu130-nightly-" + shaB, []string{"cu130-nightly-" + shaB + " 23", "nightly-" + shaA + " 1"}, "held line-ended", "stalled"},
		{"an unknown suffix stays", "b200", vllm, "v0.33.0-efa", []string{"v0.34.0", "v0.34.0-efa", "v0.35.0"}, "update newer-release v0.34.0-efa", ""},
		{"without a successor it is a custom build", "b200", vllm, "v0.33.0-efa", []string{"v0.34.0"}, "held custom-build", "efa"},
		{"vLLM's second name", "gh200", "vllm/vllm", "v0.33.0", []string{"v0.34.0"}, "update newer-release v0.34.0", ""},
		{"a floating tag", "b200", vllm, "latest", []string{"v0.21.0"}, "held floating-tag", ""},
		{"a custom build", "b200", vllm, "kimi-k3", []string{"v0.21.0"}, "held custom-build", ""},
		{"an unknown runner", "vr200", vllm, "v0.20.0", []string{"v0.21.0"}, "held unknown-runner", "sku: vr200"},
		{"an untracked image", "b200", "some/other", "v1.0", []string{"v2.0"}, "skipped untracked", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if !strings.HasSuffix(c.want, "missing") {
				c.tags = append([]string{c.pin}, c.tags...)
			}
			box := sandboxtest.New(t, images(c.repository, c.tags...))
			for _, survey := range surveys(t, box) {
				expect(t, survey.Choose(t.Context(), subject(c.runner, c.repository+":"+c.pin), schedule), c.want, c.says)
			}
			if asked := len(box.Requests()); c.repository == "some/other" && asked > 0 {
				t.Errorf("an untracked image cost %d requests", asked)
			}
		})
	}
}
