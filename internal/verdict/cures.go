package verdict

import (
	"github.com/imagebump/imagebump/internal/text"
)

// The cures for failures whose cause is known well.
var (
	MergeBaseIn = text.Phrase{
		EN: "If the launcher has been mended since this branch was made, merge the base branch in: a re-run uses the old launcher.",
		ZH: "如果启动脚本在此分支创建之后已修复，请将基础分支合并进来；仅重新运行仍会使用旧脚本。",
	}
	FreeSpace    = text.Phrase{EN: "Free disk space on the runner, where old images pile up, then re-run the failed jobs.", ZH: "请清理 runner 上的磁盘空间（通常是旧镜像堆积），再重新运行失败的任务。"}
	NodeLost     = text.Phrase{EN: "Slurm lost the node or took it back. Re-run the failed jobs; a push would not help.", ZH: "Slurm 节点故障或作业被抢占，重新运行失败的任务即可，无需推送新的提交。"}
	OlderToolkit = text.Phrase{
		EN: "The runner's driver is too old for this image's CUDA. Update the driver, or choose an older toolkit with `imagebump bump --variant`.",
		ZH: "runner 的驱动版本低于该镜像的 CUDA 要求。请升级驱动，或用 `imagebump bump --variant` 改选较旧的工具链。",
	}
	MendFlag = text.Phrase{
		EN: "The new version does not take this flag or value. Rename or remove it in the launch file, on this branch.",
		ZH: "新版本不再接受该参数或取值，请在此分支上修改或删除启动文件中的相应参数。",
	}
	MoreCache = text.Phrase{
		EN: "Too little memory is left for the KV cache. vLLM now sets some aside for CUDA graphs: export `VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS=0`, or lower `--max-model-len`.",
		ZH: "留给 KV 缓存的显存不足。新版 vLLM 会为 CUDA graph 预留显存：可设置 `VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS=0`，或调低 `--max-model-len`。",
	}
	LessMemory = text.Phrase{
		EN: "Leave more memory free: lower `--gpu-memory-utilization` (to 0.90, say) or `--mem-fraction-static`. On vLLM, `VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS=0` restores the earlier accounting.",
		ZH: "请留出更多显存：调低 `--gpu-memory-utilization`（如 0.90）或 `--mem-fraction-static`。vLLM 还可设置 `VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS=0`，恢复此前的显存估算方式。",
	}
	SmallerGraphs = text.Phrase{
		EN: "If it happens while CUDA graphs are captured, cap `--max-num-seqs` and `--max-cudagraph-capture-size` near the concurrency.",
		ZH: "如果发生在捕获 CUDA graph 时，请将 `--max-num-seqs` 和 `--max-cudagraph-capture-size` 限制在并发数附近。",
	}
	OtherGEMM         = text.Phrase{EN: "DeepGEMM fails on this GPU. Try `--fp8-gemm-backend cutlass`.", ZH: "DeepGEMM 在该 GPU 上出错，可改用 `--fp8-gemm-backend cutlass`。"}
	OtherVisionKernel = text.Phrase{
		EN: "The vision encoder's attention kernel does not support this GPU. Try `--mm-attention-backend triton_attn`.",
		ZH: "视觉编码器的 attention kernel 不支持该 GPU，可改用 `--mm-attention-backend triton_attn`。",
	}
	StaleFiles = text.Phrase{
		EN: "An earlier job has left files that the runner may not delete. Remove them as root, then re-run the failed jobs.",
		ZH: "此前的任务留下了 runner 无权删除的文件。请以 root 身份清理，再重新运行失败的任务。",
	}
	SmallerBatch = text.Phrase{
		EN: "This kernel fails on large batches. Cap the CUDA graphs' batch size and `--max-running-requests` at 64.",
		ZH: "该 kernel 在批量较大时出错，请将 CUDA graph 的批量上限和 `--max-running-requests` 限制为 64。",
	}
	StayBehind = text.Phrase{
		EN: "This is a fault of the image, which no flag cures. Close this pull request to stay on the old one until upstream mends it.",
		ZH: "这是镜像自身的缺陷，调整参数无法解决。请关闭此 PR，沿用旧镜像，等待上游修复。",
	}
	GPUDropped = text.Phrase{
		EN: "The image is not built for this GPU. Choose another variant with `imagebump bump --variant`, or stay on the old image.",
		ZH: "该镜像不支持此 GPU。请用 `imagebump bump --variant` 改选其他变体，或沿用旧镜像。",
	}
	InstallIt    = text.Phrase{EN: "The image no longer has ray. Install it in the launch file, before it is used.", ZH: "该镜像已不再包含 ray，请在启动文件中先安装再使用。"}
	ModelDropped = text.Phrase{
		EN: "The new version does not support this model. Close this pull request, and hold the recipe on its image.",
		ZH: "新版本不支持该模型。请关闭此 PR，并让该配方继续使用当前镜像。",
	}
	ModelBroken = text.Phrase{
		EN: "The model's code could not be imported. The lines above this one in the log name the package that is missing or too new.",
		ZH: "模型代码导入失败，日志中此行之前的内容会指出缺失或版本不兼容的依赖。",
	}
	MoreStaticMemory = text.Phrase{EN: "The weights leave no room for the KV cache. Raise `--mem-fraction-static`.", ZH: "加载权重后已没有显存留给 KV 缓存，请调高 `--mem-fraction-static`。"}
	NoCompile        = text.Phrase{EN: "torch.compile failed. Run once without it (`--enforce-eager` on vLLM) to confirm that.", ZH: "torch.compile 编译失败，可先关闭编译（vLLM 使用 `--enforce-eager`）加以确认。"}
	EvalFell         = text.Phrase{
		EN: "An eval scored under its threshold. Compare its answers with the old image's; a changed default kernel or chat template is the usual cause.",
		ZH: "评测得分低于阈值。请与旧镜像的输出对比，常见原因是默认 kernel 或对话模板发生了变化。",
	}
)
