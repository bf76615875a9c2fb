package text

import (
	"fmt"
	"strings"
	"time"
)

// What a pull request points out to its reviewer.

// OrderUnproven is for a pin that vanished together with its push time.
var OrderUnproven = Phrase{
	"The old nightly is gone, so it is unproven that the new one is later. It is the newest of its stream.",
	"旧的 nightly 已被删除，因此无法证实新镜像晚于旧镜像；所选标签是该系列中最新的一个。",
}

// VariantChanged says that the tag's variant tokens differ.
func VariantChanged(from, to string) Phrase {
	name := func(variant string) Phrase {
		if variant == "" {
			return Phrase{"the bare tag", "无后缀"}
		}
		return Same(Code(variant))
	}
	return Phrase{"The variant changes from %s to %s.", "镜像变体有变化：%s → %s。"}.With(name(from), name(to))
}

// ToolkitChanged says that the image is on another line of CUDA or ROCm.
func ToolkitChanged(from, to string) Phrase {
	return Phrase{"**The toolkit changes from %s to %s.**", "**工具链由 %s 切换为 %s。**"}.With(from, to)
}

// StaleComment points at a comment that names the old tag.
func StaleComment(path string, line int) Phrase {
	return Phrase{
		"A comment at %s names the old tag. It is left as it is.",
		"%s 处的注释仍提到旧标签，未作改动。",
	}.With(place(path, line))
}

// StaleFramework points at a version that does not spell the old image's.
func StaleFramework(path string, line int, engine, value string) Phrase {
	return Phrase{
		"%s at %s is %s, which is neither the old tag nor its version. It is left as it is: please check it.",
		"%[2]s 处的 %[1]s 为 %[3]s，与旧标签及其版本号均不一致，因此未作改动，请人工核对。",
	}.With(Code("identity.frameworks."+engine), place(path, line), Code(value))
}

func place(path string, line int) string { return Code(fmt.Sprintf("%s:%d", path, line)) }

// ToolkitMayHaveChanged is for a bare nightly whose push date is lost.
func ToolkitMayHaveChanged(from, to string, since time.Time) Phrase {
	return Phrase{
		"**The toolkit changes from %s to %s** if the old nightly, whose date is unknown, is from before %s. Upstream changed its default then.",
		"上游在 %[3]s 调整了默认工具链。旧 nightly 的日期未知；如果早于该日期，**工具链将由 %[1]s 变为 %[2]s**。",
	}.With(from, to, Date(since))
}

// WholeCurve says why an entry has recipes that do not move.
func WholeCurve(keys []string) Phrase {
	return Phrase{
		"The changelog entry also lists %s. Their image stays, but an agentic sweep replaces the whole curve of this model and SKU.",
		"changelog 条目中还列出了 %s。这些配方的镜像不变，但 agentic 扫描会替换该模型在此 SKU 上的整条曲线。",
	}.With(List(Codes(keys)))
}

// DefaultToolkitChanged is ToolkitChanged for a tag that names no toolkit.
func DefaultToolkitChanged(from, to string) Phrase {
	return Phrase{
		"**The toolkit changes from %s to %s**, because upstream changed the default of this tag.",
		"**工具链由 %s 变为 %s**，原因是上游调整了该标签的默认版本。",
	}.With(from, to)
}

// LeftOut counts the stale recipes whose kinds are opt-in.
func LeftOut(count int, kinds []string) Phrase {
	return Phrase{
		"Left out, since their sweeps cost more: %[1]s with a newer image. To move them too, put %[3]s in the config.",
		"另有 %[2]d 个配方已有更新的镜像，但因扫描成本较高而未纳入。如需一并升级，请在配置中加入 %[3]s。",
	}.With(Count(count, "recipe"), count, Code("include: ["+strings.Join(kinds, ", ")+"]"))
}
