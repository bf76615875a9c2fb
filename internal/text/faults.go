package text

// ModelMissing is a launch that names none where the new version wants it.
func ModelMissing(path string, line int) Phrase {
	return Phrase{"**The new version wants the model as the first argument**, and %s has none there.", "**新版本要求把模型写在第一个参数的位置**，而 %s 处没有这样写。"}.With(place(path, line))
}

// Captured is a flag that has become an abbreviation.
func Captured(flag, now, path string, line int) Phrase {
	return Phrase{
		"**The new version no longer has %s**, which %s passes, and would silently take it as short for %s.",
		"**新版本已移除 %s**，而 %s 处仍在使用；它会被当作 %s 的缩写，且不会报错。",
	}.With(Code(flag), place(path, line), Code(now))
}

// GPUsTooFew is a launch with more ranks than GPUs.
func GPUsTooFew(setting string, ranks, gpus int) Phrase {
	return Phrase{"**%s needs %d GPUs**, and the container has %d.", "**%s 需要 %d 张 GPU**，而容器只有 %d 张。"}.With(Code(setting), ranks, gpus)
}

// VariableClash is a Service whose variable the engine reads.
func VariableClash(variable, service string) Phrase {
	return Phrase{
		"**The new version reads %s as a number**, and Kubernetes sets it to a URL for the Service %s.",
		"**新版本会把 %s 当作数字读取**，而 Kubernetes 会因 Service %s 将其设为 URL。",
	}.With(Code(variable), Code(service))
}

// MetricGone is a query that will find nothing.
func MetricGone(metric, path string, line int) Phrase {
	return Phrase{"The new version has no metric %s, which %s asks for.", "新版本不再提供指标 %s，而 %s 处仍在查询。"}.With(Code(metric), place(path, line))
}

// DidNothing is the reason for a drop.
func DidNothing(revision string) Phrase {
	return Phrase{"it did nothing in %s", "它在 %s 中已不起任何作用"}.With(Plain(ShortRevision(revision)))
}

// WasDefault is the reason for a drop.
func WasDefault(revision string) Phrase {
	return Phrase{"it only restated the default of %s", "它的取值与 %s 的默认值相同"}.With(Plain(ShortRevision(revision)))
}

// IsDefaultNow is the reason for a drop.
func IsDefaultNow(opposite string) Phrase {
	return Phrase{"the engine now does that anyway, unless it gets %s", "只要不传 %s，引擎现在默认就是这样的行为"}.With(Code(opposite))
}

// DidSomething is what speaks against a drop.
func DidSomething(revision string) Phrase {
	return Phrase{"%s acted on it, so the results may change", "它在 %s 中确实生效，因此结果可能有变化"}.With(Plain(ShortRevision(revision)))
}

// Dropped states a repair.
func Dropped(setting string, why Phrase, path string, line int) Phrase {
	return Phrase{"**%s is dropped** at %s. The new version rejects it, and %s.", "**已删除 %s**（%s）：新版本不再接受，且%s。"}.With(Code(setting), place(path, line), why)
}
