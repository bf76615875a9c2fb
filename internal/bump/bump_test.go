package bump

import (
	"testing"
)

func TestSameImage(t *testing.T) {
	for pair, want := range map[[2]string]bool{{"a/b:1@x", "a/b:1"}: true, {"a/b:1", "docker.io#a/b:1@x"}: true, {"a/b:1@x", "a/b:1@x"}: true, {"a/b:1@x", "a/b:1@y"}: false} {
		if SameImage(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}
