package yaml

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

func TestARepeatedEntryReadsTheSame(t *testing.T) {
	const entry = "shared: &s\n  list: [a, *first]\n  empty:\n  text: |\n    b\n"
	var repeats Repeats
	for i := range 4 {
		fsys := fstest.MapFS{"a": {Data: fmt.Appendf(nil, "first: &first %d\n%s%slast: *s\n", i, strings.Repeat("more: 1\n", i), entry)}}
		want, wantErr := new(Repeats).Read(fsys, "a")
		got, err := repeats.Read(fsys, "a")
		if err != nil || wantErr != nil || !reflect.DeepEqual(want.Documents, got.Documents) {
			t.Errorf("file %d differs: %v, %v", i, err, wantErr)
		}
	}
	if _, kept := repeats.find([]byte(entry)); !kept {
		t.Error("the entry was parsed each time")
	}
}
