package git

import (
	"os/exec"
	"testing"
	"time"
)

func TestAnAnswerThatIsReadLateIsWhole(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "echo first; (sleep 0.1; echo last) &")
	cmd.WaitDelay = time.Millisecond
	if out, err := wholeOutput(t.Context(), cmd); string(out) != "first\nlast\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
}
