package verdict

import (
	"strings"
	"testing"
)

func TestSignatures(t *testing.T) {
	for log, want := range map[string]Cause{
		"Error: EACCES: permission denied, rmdir '/runner/_work/a'":       Cluster,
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
		if got := Diagnose(nil, []FailedJob{{}}, []string{log}); Cause(got.Cause) != want {
			t.Errorf("%q is caused by %q, want %q", log, got.Cause, want)
		}
	}
}

func TestTheMatchingLinesAreQuoted(t *testing.T) {
	log := "2026-09-06T12:00:00.0Z \x1b[31mexec format error\n" + strings.Repeat("x", 300) + " exec format error\n" + strings.Repeat("exec format error\n", 9)
	lines := Diagnose(nil, []FailedJob{{}, {}}, []string{"fine", log}).Jobs[1].Lines
	if len(lines) != 3 || lines[0] != "exec format error" || lines[1] != "…"+strings.Repeat("x", 99)+" exec format error" {
		t.Errorf("got %q", lines)
	}
}

func TestDocumentedFailures(t *testing.T) {
	for line, want := range map[string]string{
		"[ERROR] URL https://registry.invalid/v2/a/b/manifests/v1 returned error code: 404 Not Found":                "image",
		"[ERROR] Could not parse digest information":                                                                 "image",
		"[ERROR] Image architecture doesn't match the requested one":                                                 "image",
		"slurmstepd: error: *** JOB 1 ON n1 CANCELLED AT 12:00 DUE TO NODE FAILURE ***":                              "cluster",
		"slurmstepd: error: *** JOB 1 ON n1 CANCELLED AT 12:00 DUE TO PREEMPTION ***":                                "cluster",
		"error: argument --backend: invalid choice: 'x' (choose from 'y')":                                           "engine --backend",
		"  File \"kv.py\", line 1, in _check_enough_kv_cache_memory":                                                 "engine",
		"torch.AcceleratorError: CUDA error: out of memory":                                                          "engine",
		"RuntimeError: Error in trtllm_batched_gemm_runner.cu:276":                                                   "engine",
		"ValueError: q2k_indices must be contiguous":                                                                 "engine",
		"    assert sm_100 <= arch <= sm_110f":                                                                       "engine",
		"FAIL: gsm8k exact_match = 0.8100 (< 0.85 from default)":                                                     "engine",
		"RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 803: system has unsupported display driver": "image",
		"CUDA error: the provided PTX was compiled with an unsupported toolchain.":                                   "image",
		"CUDA error: no kernel image is available for execution on the device":                                       "image",
		"run.sh: line 3: ray: command not found":                                                                     "image",
		"ValueError: Unsupported connector type: PyNcclConnector":                                                    "engine",
		"Model architecture MllamaForConditionalGeneration was supported in vLLM until v0.10.2":                      "engine",
		"Model architectures ['X'] failed to be inspected.":                                                          "engine",
		"ValueError: No available memory for the cache blocks.":                                                      "engine",
		"RuntimeError: Not enough memory. Please try to increase --mem-fraction-static.":                             "engine",
		"Exception: Capture cuda graph failed: x":                                                                    "engine",
		"Watchdog timeout (self.watchdog_timeout=300)":                                                               "engine",
		"server_args=ServerArgs(watchdog_timeout=300)":                                                               "",
		"RuntimeError: Failed to infer device type":                                                                  "cluster",
		"RuntimeError: NCCL error: unhandled system error (run with NCCL_DEBUG=INFO)":                                "cluster",
		"All is well": "",
	} {
		d := Diagnose(nil, make([]FailedJob, 1), []string{"start\n" + line + "\n"})
		if got := strings.Join(append([]string{d.Cause}, d.Flags...), " "); got != want {
			t.Errorf("%s: %q, want %q", line, got, want)
		}
	}
}

func TestWhichFailuresAreAlike(t *testing.T) {
	const end = "\n##[error]Process completed with exit code 1.\n"
	find := func(log string) Diagnosis { return Diagnose(nil, make([]FailedJob, 1), []string{log + end}) }
	for logs, want := range map[[2]string]bool{
		{"(pid=12) KeyError: 7 in /a/b.py", "(pid=345) KeyError: 0x1f in /c.py"}: true,
		{"Segmentation fault (core dumped)", "Segmentation fault (core dumped)"}: true,
		{"KeyError: x", "KeyError: y"}:                                           false,
		{"", ""}:                                                                 false,
	} {
		if got := find(logs[0]).IsLike(find(logs[1])); got != want {
			t.Errorf("%q: %v", logs, got)
		}
	}
}
