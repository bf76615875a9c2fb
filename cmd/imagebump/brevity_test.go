package main

import (
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
)

func TestAHeldPinNeedsAPerson(t *testing.T) {
	t.Parallel()
	w := newEngineWorld(t, "", passesGone)
	w.run()
	if body := w.board().Body; !strings.Contains(body, "全部暂停\n\n## Held until somebody mends it") || strings.Contains(body, "needs a person") {
		t.Errorf("the dashboard is:\n%s", body)
	}
}

func TestADiagnosisQuotesItsLogOnceAndEarly(t *testing.T) {
	t.Parallel()
	w := opened(simpleWorld(t))
	w.EndSweep(1, sandbox.Failed, engineLog)
	shown, _, _ := strings.Cut(opened(w).onlyComment(1), "<!-- imagebump")
	english, _, _ := strings.Cut(shown, "中文说明")
	same(t, []int{1, 1}, []int{strings.Count(shown, "--old-flag"), strings.Count(english, "--old-flag")})
}

func TestTheChartIsOfThroughputAgainstConcurrency(t *testing.T) {
	t.Parallel()
	w := withBaseline(t, "", measured("a", "v0.20.0", 100))
	w.EndSweep(2, sandbox.Green, "", measured("a", "v0.21.0", 110))
	contains(t, opened(w).onlyComment(2), `["4", "8"]`, "bar [100.0, 100.0]", "line [110.0, 110.0]")
}

func TestAPullRequestWithSeveralMovesSaysSoFirst(t *testing.T) {
	t.Parallel()
	w := opened(newWorld(t, twoImages, recipe("a", "h200", "v0.19.0")+recipe("a-mtp", "h200", "v0.20.0"), ""))
	contains(t, strings.Split(w.pull(1).Body, "\n\n")[1], "**2 different moves**")
	lacks(t, opened(simpleWorld(t)).pull(1).Body, "different moves")
}

func TestInitProposesInferenceXsPriorities(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.execute(t.Context(), "init", "--force")
	lacks(t, readFile(t, w.dir, settings), "priority", "published")

	writeFiles(t, w.dir, sandbox.Files{"configs/ci-priority.yaml": "adjustments:\n  model-prefix: {c: 0.5, a: 1.5, b: 0.5, z: -1}\n"})
	w.execute(t.Context(), "init", "--force")
	contains(t, readFile(t, w.dir, settings), "priority:\n  - \"a\"\n  - \"b,c\"\n\n", "published: https://")
}
