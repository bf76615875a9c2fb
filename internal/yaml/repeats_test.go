package yaml

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestARepeatedEntryReadsTheSame(t *testing.T) {
	const entry = "shared: &s\n  list: [a, *first]\n  empty:\n  text: |\n    b\n"
	file := func(i int) []byte {
		return fmt.Appendf(nil, "first: &first %d\n%s%slast: *s\n", i, strings.Repeat("more: 1\n", i), entry)
	}
	for i := range 3 {
		recent = repeats{}
		want, wantErr := Parse("a", file(i))
		recent = repeats{}
		_, _ = Parse("b", file(i+1))
		if _, isKept := recent.find([]byte(entry)); !isKept {
			t.Error("the entry would be parsed again")
		}
		if got, err := Parse("a", file(i)); err != nil || wantErr != nil || !reflect.DeepEqual(want.Documents, got.Documents) {
			t.Errorf("file %d differs: %v, %v", i, err, wantErr)
		}
	}
}
