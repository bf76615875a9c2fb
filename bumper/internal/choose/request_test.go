package choose

import (
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestRequest(t *testing.T) {
	table := images(vllm, "v0.18.0-cu130", "v0.20.0", "v0.20.0-cu129", "v0.21.0", "v0.21.0-ubuntu2404", "v0.21.0-cu129", "v0.21.0-x86_64 30 amd64",
		"v0.20.0-efa", "v0.21.0-efa", "v0.22.0 0.1", "v0.23.0rc1", "kimi-k3", "latest", "nightly 0", "nightly-"+shaA+" 2", "nightly-"+shaB+" 1") +
		images(sglang, "v0.5.12-rocm700-mi35x", "v0.5.18-rocm720-mi35x", "v0.5.18-rocm720-mi30x") +
		images(sglangROCm, "v0.5.18-rocm720-mi35x-20260905 1")
	const oldImage, newImage = vllm + ":v0.20.0", vllm + ":v0.21.0"
	type request = Request
	for _, c := range []struct {
		name, runner, pin string
		request           request
		want, says        string
	}{
		{"a version picks the variant", "gb200", vllm + ":v0.18.0-cu130", request{Target: "0.21.0"}, "update requested v0.21.0-ubuntu2404", ""},
		{"exact takes it as written", "gb200", vllm + ":v0.18.0-cu130", request{Target: "v0.21.0", Exact: true}, "update requested v0.21.0", ""},
		{"a full tag", "b200", oldImage, request{Target: "v0.21.0-cu129"}, "update requested v0.21.0-cu129", ""},
		{"a full tag is still proven", "gb200", oldImage, request{Target: "v0.21.0-x86_64"}, "held no-platform", "would do: v0.21.0"},
		{"an absent version", "b200", oldImage, request{Target: "v0.21.5"}, "held tag-not-found", "would do: v0.21.0, v0.22.0"},
		{"latest ignores min-age and rcs", "b200", oldImage, request{Target: "latest"}, "update requested v0.22.0", ""},
		{"an rc by name", "b200", oldImage, request{Target: "v0.23.0rc1"}, "update requested v0.23.0rc1", ""},
		{"nightly ignores the interval", "b200", vllm + ":nightly-" + shaA, request{Target: "nightly"}, "update requested nightly-" + shaB, ""},
		{"already there", "b200", newImage, request{Target: "v0.21.0"}, "current up-to-date", ""},
		{"backwards", "b200", newImage, request{Target: "v0.20.0"}, "held downgrade v0.20.0", "--allow-downgrade"},
		{"backwards, allowed", "b200", newImage, request{Target: "v0.20.0", AllowDowngrade: true}, "update requested v0.20.0", ""},
		{"a custom build", "b200", vllm + ":kimi-k3", request{Target: "v0.21.0"}, "held custom-build", "--override-pins"},
		{"an unknown suffix stays", "b200", oldImage + "-efa", request{Target: "v0.21.0"}, "update requested v0.21.0-efa", ""},
		{"it is not dropped unasked", "b200", oldImage + "-efa", request{Target: "v0.22.0"}, "held custom-build", "--override-pins"},
		{"not by a full tag either", "b200", oldImage + "-efa", request{Target: "v0.21.0-cu129"}, "held custom-build", "--override-pins"},
		{"but it is when asked", "b200", oldImage + "-efa", request{Target: "v0.22.0", OverridePins: true}, "update requested v0.22.0", ""},
		{"a floating tag", "b200", vllm + ":latest", request{Target: "v0.21.0"}, "held floating-tag", ""},
		{"another kind", "b200", oldImage, request{Target: "nightly"}, "held other-kind", ""},
		{"the pinned tag by name", "b200", oldImage + "-cu129", request{Target: "v0.20.0-cu129"}, "current up-to-date", ""},
		{"beyond the newest", "b200", vllm + ":v0.23.0rc1", request{Target: "latest"}, "current up-to-date", "already on"},
		{"the newest nightly already", "b200", vllm + ":nightly-" + shaB, request{Target: "nightly"}, "current up-to-date", "newest nightly"},
		{"an absent tag", "b200", oldImage, request{Target: "kimi-k4", OverridePins: true}, "held tag-not-found", "would do: kimi-k3"},
		{"no nightly of that line", "b200", oldImage + "-cu129", request{Target: "nightly", OverridePins: true}, "held tag-not-found", "no nightly"},
		{"into the nightlies' repository", "mi355x", sglang + ":v0.5.18-rocm720-mi35x", request{Target: "nightly", OverridePins: true}, "update requested v0.5.18-rocm720-mi35x-20260905", ""},
		{"another kind, overridden", "b200", oldImage, request{Target: "nightly", OverridePins: true}, "update requested nightly-" + shaB, ""},
		{"a line that ended", "mi355x", sglang + ":v0.5.12-rocm700-mi35x", request{Target: "v0.5.18"}, "held line-ended", "--variant"},
		{"another line", "mi355x", sglang + ":v0.5.12-rocm700-mi35x", request{Target: "v0.5.18", Variant: "rocm720"}, "update requested v0.5.18-rocm720-mi35x", ""},
		{"a line that the bare tag means", "b200", vllm + ":v0.20.0-cu129", request{Target: "v0.21.0", Variant: "cu130"}, "update requested v0.21.0", ""},
		{"the wrong GPU", "mi355x", sglang + ":v0.5.12-rocm700-mi35x", request{Target: "v0.5.18-rocm720-mi30x"}, "held wrong-gpu", "mi35x"},
		{"into the other repository", "mi355x", sglangROCm + ":v0.5.18-rocm720-mi35x-20260905", request{Target: "v0.5.18", OverridePins: true}, "update requested v0.5.18-rocm720-mi35x", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			checked, err := c.request.Checked()
			sandboxtest.Must(t, err)
			expect(t, surveys(t, sandboxtest.New(t, table))[0].Choose(t.Context(), subject(c.runner, c.pin), checked), c.want, c.says)
		})
	}
}
