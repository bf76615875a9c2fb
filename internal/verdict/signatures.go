package verdict

import (
	"regexp"

	"github.com/imagebump/imagebump/internal/text"
)

// The first that matches names the cause. A bad image also leaves its .sqsh file
// missing, and a crashed engine its port in use, so those two come last. Released
// comments store these patterns, so a new spelling gets a signature of its own.
var signatures = []Signature{
	sign(Cluster, `enroot-aufs2ovlfs: failed to set capabilities`, MergeBaseIn),
	sign(Cluster, `No space left on device`, FreeSpace),
	sign(Cluster, `permission denied while trying to connect to the docker (API|daemon)`, text.Phrase{}),
	sign(Cluster, `DUE TO (NODE FAILURE|PREEMPTION)|\bNODE_FAIL\b|srun: error: Node failure|State=PREEMPTED|has been preempted`, NodeLost),

	sign(Cluster, `pyxis is broken|Kill task failed`, text.Phrase{}),

	sign(Cluster, `EACCES: permission denied, (rmdir|unlink|scandir)`, StaleFiles),
	sign(Image, `manifest unknown`, text.Phrase{}),
	sign(Image, `no matching manifest`, text.Phrase{}),
	sign(Image, `exec format error`, text.Phrase{}),
	sign(Image, `/manifests/.*returned error code: 404`, text.Phrase{}),
	sign(Image, `Could not parse digest information`, text.Phrase{}),
	sign(Image, `Image architecture doesn't match`, text.Phrase{}),
	sign(Image, `unsatisfied condition: cuda>=`, OlderToolkit),

	sign(Image, `Error 80[34]:|unsupported display driver / cuda driver combination`, OlderToolkit),
	sign(Image, `PTX was compiled with an unsupported toolchain|NVIDIA driver on your system is too old|CUDA driver version is insufficient`, OlderToolkit),
	sign(Image, `no kernel image is available`, GPUDropped),
	sign(Image, `\bray: (command )?not found|No module named 'ray'|Failed to import Ray`, InstallIt),
	sign(Engine, `unrecognized arguments`, MendFlag),
	sign(Engine, `ambiguous option`, MendFlag),
	sign(Engine, `invalid choice`, MendFlag),
	sign(Engine, `_check_enough_kv_cache_memory`, MoreCache),
	sign(Engine, `CUDA out of memory`, LessMemory),
	sign(Engine, `CUDA error: out of memory`, SmallerGraphs),
	sign(Engine, `HSA_STATUS_ERROR_OUT_OF_RESOURCES`, LessMemory),
	sign(Engine, `deep_?gemm.*CUDA_ERROR_ILLEGAL_ADDRESS|CUDA_ERROR_ILLEGAL_ADDRESS.*deep_?gemm`, OtherGEMM),
	sign(Engine, `CUDA_ERROR_ILLEGAL_ADDRESS`, text.Phrase{}),
	sign(Engine, `trtllm_batched_gemm_runner`, SmallerBatch),
	sign(Engine, `assert.*sm_100 <= (self\.)?arch|Only SM 10\.x and 11\.x are supported`, OtherVisionKernel),
	sign(Engine, `q2k_indices must be contiguous`, StayBehind),
	sign(Engine, `Unsupported connector type`, MendFlag),
	sign(Engine, `was supported in vLLM until|are not supported for now|has no SGlang implementation`, ModelDropped),
	sign(Engine, `failed to be inspected`, ModelBroken),
	sign(Engine, `No available memory for the cache blocks|larger than the (available KV cache|maximum number of tokens that can be stored)`, MoreCache),
	sign(Engine, `less than desired GPU memory utilization|HIP out of memory`, LessMemory),
	sign(Engine, `Not enough memory\. Please try to increase --mem-fraction-static`, MoreStaticMemory),
	sign(Image, `ptxas fatal`, GPUDropped),
	sign(Engine, `illegal memory access was encountered`, text.Phrase{}),
	sign(Engine, `Capture cuda graph failed`, SmallerGraphs),
	sign(Engine, `torch\._inductor\.exc\.|torch\._dynamo\.exc\.`, NoCompile),
	sign(Engine, `before the current process has finished its bootstrapping phase|start a new process before the`, text.Phrase{}),
	sign(Changelog, `Deletions are not allowed in`, text.Phrase{}),
	sign(Engine, `FAIL: .* = [\d.]+ \(< `, EvalFell),

	sign(Cluster, `Failed to infer device type|No available node types can fulfill resource request`, text.Phrase{}),
	sign(Cluster, `peer access is not supported between these two devices|NCCL error.*unhandled system error`, text.Phrase{}),
	sign(Engine, `Watchdog timeout \(`, text.Phrase{}),
	sign(Cluster, `\.sqsh\b.*(no such file|not found|does not exist|missing)|(no such file|not found|does not exist|missing|cannot find).*\.sqsh\b`, text.Phrase{}),
	sign(Cluster, `Address already in use`, text.Phrase{}),
}

func sign(cause Cause, pattern string, advice text.Phrase) Signature {
	return Signature{regexp.MustCompile("(?i)" + pattern), cause, advice}
}
