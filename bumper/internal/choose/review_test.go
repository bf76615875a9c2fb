package choose

import (
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
	"github.com/imagebump/imagebump/internal/tag"
)

func TestReview(t *testing.T) {
	box := sandboxtest.New(t, images(vllm, "v0.18.0-cu130", "v0.20.0", "v0.21.0", "v0.21.0-ubuntu2404", "v0.21.0-x86_64 30 amd64", "nightly",
		"nightly-"+shaA+" 1", "nightly-"+shaB+" 2", "cu129-nightly-"+shaA+" 1")+images(vllmROCm, "v0.20.0", "v0.21.0"))
	spell := strings.NewReplacer("OLD", box.Registry.Digest(vllm, "v0.20.0", ""), "NEW", box.Registry.Digest(vllm, "v0.21.0", ""),
		"ARM", box.Registry.Digest(vllm, "v0.21.0", "arm64"), "DEAD", "sha256:"+strings.Repeat("0", 64), "V:", vllm+":", "R:", vllmROCm+":").Replace
	for _, c := range []struct{ sku, from, to, want string }{
		{"h200", "V:v0.20.0", "V:v0.21.0", ""},
		{"h200", "", "V:v0.21.0", ""},
		{"h200", "a/b:1", "a/b:2", ""},
		{"h200", "V:v0.20.0@OLD", "V:v0.21.0@NEW", ""},
		{"h200", "V:v0.20.0@OLD", "V:pruned@NEW", ""},
		{"h200", "V:pruned@NEW", "V:v0.21.0@NEW", ""},
		{"gb200", "V:v0.18.0-cu130", "V:v0.21.0-ubuntu2404", ""},
		{"h200", "V:v0.20.0", "V:v0.21.1", "fatal tag-not-found V:v0.21.0"},
		{"h200", "V:v0.20.0", "V:v0.21.0@DEAD", "fatal tag-not-found V:v0.21.0@NEW"},
		{"h200", "V:v0.20.0@OLD", "V:v0.21.0@OLD", "fatal stale-digest V:v0.21.0@NEW"},
		{"h200", "V:v0.20.0", "V:v0.21.0@ARM", "fatal wrong-platform V:v0.21.0@"},
		{"gb200", "V:v0.20.0", "V:v0.21.0-x86_64", "fatal wrong-platform V:v0.21.0"},
		{"mi355x", "R:v0.20.0", "V:v0.21.0", "fatal wrong-gpu R:v0.21.0"},
		{"gb200", "V:v0.18.0-cu130", "V:v0.21.0", "variant V:v0.21.0-ubuntu2404"},
		{"h200", "V:nightly-" + shaB, "V:cu129-nightly-" + shaA, "variant"},
		{"h200", "V:v0.21.0", "V:v0.20.0", "downgrade"},
		{"h200", "V:nightly-" + shaA, "V:nightly-" + shaB, "downgrade"},
		{"h200", "V:v0.20.0", "V:nightly", "floating-tag"},
	} {
		_, objections, err := surveys(t, box)[0].Review(t.Context(), subject(c.sku, spell(c.to)), tag.ParseReference(spell(c.from)))
		got := ""
		for _, o := range objections {
			got += map[bool]string{true: "fatal "}[o.Severity.FailsCheck()] + string(o.Rule) + " " + o.Suggestion
		}
		if err != nil || !strings.HasPrefix(got, spell(c.want)) || c.want == "" && got != "" {
			t.Errorf("%+v gives %q, %v", c, got, err)
		}
	}
}

func TestDigests(t *testing.T) {
	box := sandboxtest.New(t, images(vllm, "v0.20.0", "v0.21.0", "nightly 1", "nightly-"+shaA+" 9", "nightly-"+shaB+" 1"))
	digest, dead := func(tag, arch string) string { return "@" + box.Registry.Digest(vllm, tag, arch) }, "@sha256:"+strings.Repeat("0", 64)
	pruned := "nightly-" + shaA + digest("nightly-"+shaA, "")
	box.Registry.Untag(vllm, "nightly-"+shaA)
	for pin, want := range map[string]string{
		"v0.20.0" + digest("v0.20.0", ""):      "v0.21.0" + digest("v0.21.0", ""),
		"v0.20.0" + digest("v0.20.0", "arm64"): "v0.21.0" + digest("v0.21.0", "arm64"),
		"v0.21.0" + dead:                       "v0.21.0" + digest("v0.21.0", ""),
		"nightly" + digest("v0.20.0", ""):      "nightly" + digest("nightly", ""),
		"nightly" + digest("nightly", "arm64"): "",
		pruned:                                 "nightly-" + shaB + digest("nightly-"+shaB, ""),
	} {
		c := surveys(t, box)[0].Choose(t.Context(), subject("gb200", vllm+":"+pin), schedule)
		if (c.To == nil) != (want == "") || c.To != nil && c.Reference().String() != vllm+":"+want || c.From.Missing != strings.HasSuffix(pin, dead) {
			t.Errorf("%s gives %+v", pin, c)
		}
	}

	// An earlier proposal is proven again, by its digest if its tag has gone.
	survey, earlier := surveys(t, box)[0], Exactly{"r": tag.ParseReference(vllm + ":" + pruned)}
	expect(t, survey.Choose(t.Context(), subject("h200", vllm+":v0.20.0"+digest("v0.20.0", "")), earlier), "update requested nightly-"+shaA, "")
	expect(t, survey.Choose(t.Context(), subject("h200", vllm+":v0.20.0"), earlier), "held manifest-missing", "")
	expect(t, survey.Choose(t.Context(), subject("h200", vllm+":"+pruned), earlier), "current up-to-date", "")
	for image, want := range map[string]bool{pruned: false, "nightly-" + shaA: true, "v0.21.0": false, "v0.21.0" + dead: true} {
		if got, err := survey.Revisit(t.Context(), tag.ParseReference(vllm+":"+image)); err != nil || got.Pruned != want {
			t.Errorf("%s is %+v, %v", image, got, err)
		}
	}
}

func TestTheLosersAreExplained(t *testing.T) {
	box := sandboxtest.New(t, images(vllm, "v0.17.0", "v0.18.0", "v0.19.0", "v0.20.0", "v0.21.0", "v0.21.0-cu129", "v0.21.0-ubuntu2404", "v0.22.0",
		"nightly-"+shaA+" 20", "nightly-"+shaB+" 2", "nightly-"+shaC+" 1")+
		images(sglang, "nightly-dev-20260701-aaaaaaaa", "nightly-dev-20260801-aaaaaaaa", "nightly-dev-20260901-aaaaaaaa", "nightly-dev-20260902-aaaaaaaa"))
	for pin, want := range map[string]string{
		vllm + ":v0.18.0": "v0.22.0 is held; v0.21.0-cu129 is on CUDA 12.9, not CUDA 13.0; v0.21.0-ubuntu2404 is not the pin's own variant; " +
			"v0.20.0 is not newer than the winner; v0.19.0 is not newer than the winner; ",
		vllm + ":nightly-" + shaA:                 "nightly-" + shaB + " is not newer than the winner; ",
		sglang + ":nightly-dev-20260801-aaaaaaaa": "nightly-dev-20260901-aaaaaaaa is not newer than the winner; ",
	} {
		survey, s, got := surveys(t, box)[0], subject("h200", pin), ""
		s.Avoids = func(name string) string { return map[string]string{"v0.22.0": "is held"}[name] }
		c := survey.Choose(t.Context(), s, schedule)
		for _, lost := range append(c.Lost, survey.RunnersUp(t.Context(), c)...) {
			got += lost.Tag + " " + lost.Why + "; "
		}
		if got != want {
			t.Errorf("%s: %s", pin, got)
		}
	}
}
