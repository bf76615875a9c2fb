package text

// The cures for failures whose cause is known well.
var (
	MergeBaseIn = Phrase{
		"If the launcher has been mended since this branch was made, merge the base branch in: a re-run uses the old launcher.",
		"如果启动脚本在此分支创建之后已修复，请将基础分支合并进来；仅重新运行仍会使用旧脚本。",
	}
	FreeSpace    = Phrase{"Free disk space on the runner, where old images pile up, then re-run the failed jobs.", "请清理 runner 上的磁盘空间（通常是旧镜像堆积），再重新运行失败的任务。"}
	NodeLost     = Phrase{"Slurm lost the node or took it back. Re-run the failed jobs; a push would not help.", "Slurm 节点故障或作业被抢占，重新运行失败的任务即可，无需推送新的提交。"}
	OlderToolkit = Phrase{
		"The runner's driver is too old for this image's CUDA. Update the driver, or choose an older toolkit with `imagebump bump --variant`.",
		"runner 的驱动版本低于该镜像的 CUDA 要求。请升级驱动，或用 `imagebump bump --variant` 改选较旧的工具链。",
	}
	MendFlag = Phrase{
		"The new version does not take this flag or value. Rename or remove it in the launch file, on this branch.",
		"新版本不再接受该参数或取值，请在此分支上修改或删除启动文件中的相应参数。",
	}
	MoreCache = Phrase{
		"Too little memory is left for the KV cache. vLLM now sets some aside for CUDA graphs: export `VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS=0`, or lower `--max-model-len`.",
		"留给 KV 缓存的显存不足。新版 vLLM 会为 CUDA graph 预留显存：可设置 `VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS=0`，或调低 `--max-model-len`。",
	}
	LessMemory = Phrase{
		"Leave more memory free: lower `--gpu-memory-utilization` (to 0.90, say) or `--mem-fraction-static`. On vLLM, `VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS=0` restores the earlier accounting.",
		"请留出更多显存：调低 `--gpu-memory-utilization`（如 0.90）或 `--mem-fraction-static`。vLLM 还可设置 `VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS=0`，恢复此前的显存估算方式。",
	}
	SmallerGraphs = Phrase{
		"If it happens while CUDA graphs are captured, cap `--max-num-seqs` and `--max-cudagraph-capture-size` near the concurrency.",
		"如果发生在捕获 CUDA graph 时，请将 `--max-num-seqs` 和 `--max-cudagraph-capture-size` 限制在并发数附近。",
	}
	OtherGEMM         = Phrase{"DeepGEMM fails on this GPU. Try `--fp8-gemm-backend cutlass`.", "DeepGEMM 在该 GPU 上出错，可改用 `--fp8-gemm-backend cutlass`。"}
	OtherVisionKernel = Phrase{
		"The vision encoder's attention kernel does not support this GPU. Try `--mm-attention-backend triton_attn`.",
		"视觉编码器的 attention kernel 不支持该 GPU，可改用 `--mm-attention-backend triton_attn`。",
	}
	StaleFiles = Phrase{
		"An earlier job has left files that the runner may not delete. Remove them as root, then re-run the failed jobs.",
		"此前的任务留下了 runner 无权删除的文件。请以 root 身份清理，再重新运行失败的任务。",
	}
	SmallerBatch = Phrase{
		"This kernel fails on large batches. Cap the CUDA graphs' batch size and `--max-running-requests` at 64.",
		"该 kernel 在批量较大时出错，请将 CUDA graph 的批量上限和 `--max-running-requests` 限制为 64。",
	}
	StayBehind = Phrase{
		"This is a fault of the image, which no flag cures. Close this pull request to stay on the old one until upstream mends it.",
		"这是镜像自身的缺陷，调整参数无法解决。请关闭此 PR，沿用旧镜像，等待上游修复。",
	}
	GPUDropped = Phrase{
		"The image is not built for this GPU. Choose another variant with `imagebump bump --variant`, or stay on the old image.",
		"该镜像不支持此 GPU。请用 `imagebump bump --variant` 改选其他变体，或沿用旧镜像。",
	}
	InstallIt    = Phrase{"The image no longer has ray. Install it in the launch file, before it is used.", "该镜像已不再包含 ray，请在启动文件中先安装再使用。"}
	ModelDropped = Phrase{
		"The new version does not support this model. Close this pull request, and hold the recipe on its image.",
		"新版本不支持该模型。请关闭此 PR，并让该配方继续使用当前镜像。",
	}
	ModelBroken = Phrase{
		"The model's code could not be imported. The lines above this one in the log name the package that is missing or too new.",
		"模型代码导入失败，日志中此行之前的内容会指出缺失或版本不兼容的依赖。",
	}
	MoreStaticMemory = Phrase{"The weights leave no room for the KV cache. Raise `--mem-fraction-static`.", "加载权重后已没有显存留给 KV 缓存，请调高 `--mem-fraction-static`。"}
	NoCompile        = Phrase{"torch.compile failed. Run once without it (`--enforce-eager` on vLLM) to confirm that.", "torch.compile 编译失败，可先关闭编译（vLLM 使用 `--enforce-eager`）加以确认。"}
	EvalFell         = Phrase{
		"An eval scored under its threshold. Compare its answers with the old image's; a changed default kernel or chat template is the usual cause.",
		"评测得分低于阈值。请与旧镜像的输出对比，常见原因是默认 kernel 或对话模板发生了变化。",
	}
)
