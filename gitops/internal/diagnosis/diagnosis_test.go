package diagnosis

import (
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/base/text"
)

func TestSignatures(t *testing.T) {
	for log, want := range map[string]Cause{
		"enroot-aufs2ovlfs: failed to set capabilities":                   Cluster,
		"/data/vllm.sqsh: No such file or directory":                      Cluster,
		"OSError: Address already in use":                                 Cluster,
		"permission denied while trying to connect to the docker API":     Cluster,
		"MANIFEST UNKNOWN\n/data/vllm.sqsh: No such file or directory":    Image,
		"no matching manifest for linux/arm64":                            Image,
		"exec format error":                                               Image,
		"CUDA out of memory\nAddress already in use":                      Engine,
		"HSA_STATUS_ERROR_OUT_OF_RESOURCES":                               Engine,
		"CUDA_ERROR_ILLEGAL_ADDRESS":                                      Engine,
		"importing /data/vllm.sqsh\nProcess completed with exit code 137": "",
	} {
		if got := Find(nil, []text.Job{{}}, []string{log}); Cause(got.Cause) != want {
			t.Errorf("%q is caused by %q, want %q", log, got.Cause, want)
		}
	}
}

func TestTheMatchingLinesAreQuoted(t *testing.T) {
	log := "2026-09-06T12:00:00.0Z \x1b[31mexec format error\n" + strings.Repeat("x", 300) + " exec format error\n" + strings.Repeat("exec format error\n", 9)
	lines := Find(nil, []text.Job{{}, {}}, []string{"fine", log}).Jobs[1].Lines
	if len(lines) != 3 || lines[0] != "exec format error" || lines[1] != "…"+strings.Repeat("x", 99)+" exec format error" {
		t.Errorf("got %q", lines)
	}
}
