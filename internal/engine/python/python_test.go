package python

import (
	"fmt"
	"testing"
)

func TestStatements(t *testing.T) {
	const source = "x = f(  # (\n  'a)', b=\"\"\"\n#\"\"\", **rest)\nclass C(Base):\n  size: int = 1\n  def f(self):\n    local: int = 2\n"
	var m Module
	if err := m.Add("a.py", source); err != nil {
		t.Fatal(err)
	}
	call := m.Constants["x"][1:].Arguments()
	fields, whole := m.Fields("C")
	got := fmt.Sprintf("%q %q %s %d %v", call.Positional[0].Strings(), call.Keywords["b"].Strings(), call.Spread[0].First(), len(fields), whole)
	if want := `["a)"] ["\n#"] rest 1 false`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, cut := range []string{"f(", "'a", `"""a"`} {
		if _, err := Parse(cut); err == nil {
			t.Errorf("%q parses", cut)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("class A(B):\n  x: A[int, 'y'] = f(z=1, **k)\n\\\n")
	f.Fuzz(func(t *testing.T, source string) {
		var m Module
		if m.Add("a.py", source) != nil {
			return
		}
		for _, s := range m.Statements {
			for call := range s.Tokens.CallsOf("f") {
				if len(call.Positional) > len(s.Tokens) {
					t.Errorf("%v has more arguments than tokens", s)
				}
			}
		}
	})
}
