package tag

import (
	"testing"
)

func TestTheTagsOfATOMAndTensorRTAreOrdered(t *testing.T) {
	const torch = "_ubuntu24.04_py3.12_pytorch_release_2.10.0_atom"
	for _, c := range []struct {
		old, newer string
		follows    bool
	}{
		{"1.4.0a0.dev202610221558", "1.4.0rc3.dev202611020007", true},
		{"1.3.0rc22.post1", "1.4.0rc0", true},
		{"1.4.0rc0", "1.4.0rc3.dev202611020007", false},
		{"nightly_202606101403", "nightly_202611110332", true},
		{"rocm7.2.2" + torch + "0.1.2.post", "rocm7.2.4" + torch + "0.1.3", true},
		{"rocm7.2.4" + torch + "0.1.3", "rocm10.0" + torch + "0.1.4", false},
		{"rocm7.2.3" + torch + "20260511", "rocm7.2.4" + torch + "0.1.3", false},
	} {
		old, newer := ParseGeneric(c.old), ParseGeneric(c.newer)
		if follows := newer.Comparable(old) && newer.Compare(old) > 0; follows != c.follows {
			t.Errorf("%s follows %s: %v", c.newer, c.old, follows)
		}
	}
}
