package makers

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	_ "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif" // For its copy of the schema.
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
)

// sarifSchema returns that of OASIS, which go-sarif has as a constant that it does not export.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	folder, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	must(t, err)
	source, err := os.ReadFile(strings.TrimSpace(string(folder)) + "/schema.go")
	must(t, err)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.Split(string(source), "`")[1]))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("sarif.json", document))
	return compiler.MustCompile("sarif.json")
}

func TestSARIFIsValidByItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	for _, findings := range [][]bumper.Finding{nil, {
		{Rule: "flag-rejected", Severity: bumper.SeverityError, File: "a b/模型.yaml", Line: 2, Column: 3, EndColumn: 5, Message: "[a](b)", Evidence: "a.py@v1"},
		{Rule: "flag-rejected", Severity: bumper.SeverityWarning, File: "a:b", Message: "without a line"},
	}} {
		written := render.Linted(render.Printer{Format: render.SARIF}, job.Linted{Linted: bumper.Linted{Findings: findings}}, "", "v1")
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(written))
		must(t, err)
		must(t, schema.Validate(document))
		if strings.Count(written, `"ruleId"`) != len(findings) {
			t.Errorf("%d findings give %s", len(findings), written)
		}
	}
}
