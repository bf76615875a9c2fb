package tag_test

import (
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/tag"
)

var sha = strings.Repeat("ab12", 10)

type shape struct {
	kind   tag.Kind
	stream string
}

var shapes = map[string]shape{
	"v0.5.12":                              {tag.Release, ""},
	"v0.10.1.1":                            {tag.Release, ""},
	"v0.5.8.post1-cu130-runtime":           {tag.Release, ""},
	"v0.11.0rc9-aarch64-cu129-ubuntu2404":  {tag.Release, ""},
	"v0.5.17-rocm720-mi35x-20260818":       {tag.DatedNightly, "rocm720-mi35x"},
	"v0.5.9.post1-rocm10-mi30x-20260101":   {tag.DatedNightly, "rocm10-mi30x"},
	"nightly-dev-cu13-20260815-a5ba081f":   {tag.DatedNightly, "nightly-dev-cu13"},
	"nightly-dev-20260815-20260101":        {tag.DatedNightly, "nightly-dev"},
	"nightly-cu134-20260815-12345678":      {tag.DatedNightly, "nightly-cu134"},
	"nightly-" + sha:                       {tag.CommitNightly, "nightly"},
	"cu129-nightly-" + sha:                 {tag.CommitNightly, "cu129-nightly"},
	"nightly-rocm72-" + sha:                {tag.CommitNightly, "nightly-rocm72"},
	"":                                     {tag.Floating, ""},
	"latest":                               {tag.Floating, ""},
	"nightly-aarch64":                      {tag.Floating, ""},
	"dev-cu13":                             {tag.Floating, ""},
	"kimi-k3":                              {tag.Custom, ""},
	"v0.27.1-base":                         {tag.Release, "base"},
	"v0.5.5-cu128-b200":                    {tag.Release, "b200"},
	"v0.33.0-efa-cu129-x":                  {tag.Release, "efa-x"},
	"v0.5.5-cu128-426e59f":                 {tag.Custom, ""},
	"v0.5.17-rocm720-mi35x-20261399":       {tag.Custom, ""},
	"v0.5.17-rocm720-mi35x-20260818-patch": {tag.Custom, ""},
	"nightly-dev-arm64-cu13.0.1-426e59f":   {tag.Custom, ""},
	"nightly-dev-x86_64-cu13-426e59f":      {tag.Custom, ""},
	"base-nightly-" + sha:                  {tag.Custom, ""},
	"nightly-" + sha + "-bnxt":             {tag.Custom, ""},
	"dev-nightly-0820":                     {tag.Custom, ""},
}

func TestShapes(t *testing.T) {
	for name, want := range shapes {
		if got := tag.Parse(name); (shape{got.Kind, got.Stream}) != want {
			t.Errorf("%q is a %v of %q, want %v", name, got.Kind, got.Stream, want)
		}
	}
}

func TestGenericShapes(t *testing.T) {
	for name, want := range map[string]shape{
		"1.3.0rc23.post1":          {tag.Release, "*"},
		"1.3.0-dev.1-cuda13":       {tag.Release, "*-dev.1-cuda13"},
		"1.4.0a0.dev202610221558":  {tag.DatedNightly, ".dev*"},
		"1.4.0rc3.dev202611020007": {tag.DatedNightly, ".dev*"},
		"rocm7.2.2_ubuntu24.04_py3.12_pytorch_release_2.10.0_atom0.1.2.post": {tag.Release, "rocm7.2_ubuntu24.04_atom*"},
		"v2.1":                   {tag.Release, "v*.*"},
		"nightly_202608201032":   {tag.DatedNightly, "nightly_*"},
		"0.4.1-20260820-abcdef0": {tag.DatedNightly, "-*"},
		"latest":                 {tag.Floating, ""},
		"rocm7.2_ubuntu24.04":    {tag.Custom, ""},
	} {
		if got := tag.ParseGeneric(name); (shape{got.Kind, got.Stream}) != want {
			t.Errorf("%q is a %v of %q, want %v", name, got.Kind, got.Stream, want)
		}
	}
}

func TestVersionOrder(t *testing.T) {
	ascending := strings.Fields("v0.5.9 v0.5.10rc0 v0.5.10rc9 v0.5.10rc9.post1 v0.5.10rc14 v0.5.10 v0.5.10.post0 v0.5.10.post2 v0.5.10.post10 v0.5.10.1 v0.6.0 v1.0")
	for i := 1; i < len(ascending); i++ {
		if tag.Parse(ascending[i-1]).Compare(tag.Parse(ascending[i])) >= 0 {
			t.Errorf("%s is not before %s", ascending[i-1], ascending[i])
		}
	}
}

func TestToolkitLines(t *testing.T) {
	for token, want := range map[string]string{
		"cu129": "CUDA 12.9", "cu130": "CUDA 13.0", "cu13": "CUDA 13.0", "rocm72": "ROCm 7.2", "rocm720": "ROCm 7.2",
		"rocm724": "ROCm 7.2.4", "rocm700": "ROCm 7.0", "rocm10": "ROCm 10.0", "rocm100": "ROCm 10.0", "": "",
	} {
		if got := tag.Line(token); got != want {
			t.Errorf("%q means %q, want %q", token, got, want)
		}
	}
}

func TestReferencesKeepTheirSpelling(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("0", 64)
	for image, repository := range map[string]string{
		"vllm/vllm-openai:v1":             "vllm/vllm-openai",
		"docker.io/vllm/vllm-openai":      "vllm/vllm-openai",
		"docker://docker.io#a/b:v1":       "a/b",
		"nvcr.io#nvidia/x/y:1.0" + digest: "nvcr.io/nvidia/x/y",
		"localhost:5000/a/b:v1":           "localhost:5000/a/b",
		"a/b" + digest:                    "a/b",
		"${IMAGE}":                        "${IMAGE}",
	} {
		if r := tag.ParseReference(image); r.String() != image || r.Repository() != repository {
			t.Errorf("%q reads as %q in %q", image, r, r.Repository())
		}
	}
}

func FuzzParse(f *testing.F) {
	for name := range shapes {
		f.Add(name, "v0.5.12-cu130")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, parse := range []func(string) tag.Tag{tag.Parse, tag.ParseGeneric} {
			a, b := parse(first), parse(second)
			if a.Name != first || a.Compare(parse(first)) != 0 || a.Comparable(b) && a.Compare(b) != -b.Compare(a) {
				t.Errorf("%q and %q have no consistent order", first, second)
			}
			if token := a.Variant.Toolkit; token != "" && tag.Line(token) == "" {
				t.Errorf("%q means no toolkit line", token)
			}
		}
		if got := tag.ParseReference(first).String(); got != first {
			t.Errorf("%q is respelt %q", first, got)
		}
	})
}

func TestWhichTagsAreComparable(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"v0.1.0", "v0.2.0-cu130"}: true, {"v0.1.0", "v0.2.0-efa"}: false, {"v0.1.0", "nightly-dev-20260101"}: false, {"own", "own"}: false, {"latest", "latest"}: false,
	} {
		if tag.Parse(pair[0]).Comparable(tag.Parse(pair[1])) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}
