package text

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/markdown"
	"github.com/imagebump/imagebump/internal/base/reason"
)

var holdReasons = map[reason.Code]Phrase{
	reason.OptIn:             {"opt-in: agentic or multi-node", "agentic 或多节点配方，需手动启用"},
	reason.Hold:              {"on hold", "已暂缓升级"},
	reason.UnknownRunner:     {"unknown runner", "未知的 runner"},
	reason.CustomBuild:       {"custom build", "定制镜像"},
	reason.FloatingTag:       {"floating tag", "浮动标签"},
	reason.TooNew:            {"too new", "尚未满足等待时间"},
	reason.LineEnded:         {"its toolkit line or stream has ended", "所用的工具链或 nightly 系列已停止更新"},
	reason.NoPlatform:        {"no image for the runner's platform", "没有适用于该 runner 平台的镜像"},
	reason.NoVariant:         {"no matching variant", "没有匹配的镜像变体"},
	reason.WrongGPU:          {"no image for the runner's GPU", "没有适用于该 GPU 的镜像"},
	reason.ManifestMissing:   {"the newer tag has no manifest", "新标签缺少 manifest"},
	reason.Unordered:         {"its tags cannot be ordered", "无法确定标签的先后顺序"},
	reason.CompanionMissing:  {"a companion file is missing", "缺少配套的配置文件"},
	reason.CompanionMismatch: {"a companion file has another image", "配套配置文件中的镜像不一致"},
	reason.CompanionInvalid:  {"a companion file does not parse", "配套配置文件无法解析"},
	reason.FlagRejected:      {"the new version rejects one of its flags", "新版本不再接受其启动参数"},
	reason.ModelUnsupported:  {"the new version does not support its model", "新版本不再支持其模型"},
	reason.PackageMissing:    {"the new image lacks a package that it needs", "新镜像缺少所需的软件包"},
	reason.GPUUnsupported:    {"the new image does not support its GPU", "新镜像不支持其 GPU"},
	reason.DriverTooOld:      {"the new image needs a newer driver", "新镜像需要更高版本的驱动"},
	reason.PatchedEngine:     {"it patches the engine of the pinned image", "其补丁仅适用于当前镜像"},
	reason.NotChecked:        {"its flags could not be checked", "无法检查其启动参数"},
	reason.DeadSibling:       {"its sweep would also run a recipe whose image is gone", "扫描会一并运行镜像已失效的其他配方"},
	reason.Together:          {"it moves only together with other recipes", "须与其他配方一同升级"},
	reason.SharedAnchor:      {"it shares its image through an anchor", "通过锚点与其他配方共用镜像"},
	reason.SharedCompanion:   {"it shares a companion file", "与其他配方共用配置文件"},
	reason.Uneditable:        {"its image cannot be edited in place", "镜像字段无法原地修改"},
}

// isFinding reports whether the pin stays held until somebody changes a file.
func (p Pin) isFinding() bool {
	return slices.Contains([]reason.Code{
		reason.FlagRejected, reason.DriverTooOld, reason.ModelUnsupported, reason.PackageMissing, reason.GPUUnsupported, reason.PatchedEngine,
		reason.CompanionMissing, reason.CompanionMismatch, reason.CompanionInvalid, reason.DeadSibling, reason.UnknownRunner, reason.Uneditable,
	}, p.Reason)
}

// held gives each reason once. The opt-in pins come last: there are many, and a long body loses its end.
func (b *board) held(pins []Pin) (lines []string) {
	isOptIn := func(pin Pin) bool { return pin.Reason == reason.OptIn }
	pins = append(lists.Where(pins, func(pin Pin) bool { return !isOptIn(pin) }), lists.Where(pins, isOptIn)...)
	for _, group := range groupBy(pins, func(pin Pin) reason.Code { return pin.Reason }) {
		why, isKnown := holdReasons[group[0].Reason]
		if !isKnown {
			why = same(markdown.Code(string(group[0].Reason)))
		}
		lines = append(lines, "", b.Voice.Both(why), "")
		if _, advice, _ := strings.Cut(group[0].Detail, "; "); isSharedAdvice(group, advice) {
			lines = append(lines, markdown.Code(markdown.Clip(advice, longestDetail)), "")
			for i := range group {
				group[i].Detail = strings.TrimSuffix(group[i].Detail, "; "+advice)
			}
		}
		for _, alike := range groupBy(group, b.particulars) {
			keys := codes(lists.Map(alike, func(pin Pin) string { return pin.Key }))
			for some := range slices.Chunk(keys, 10) { // A body is shortened by whole lines.
				lines = append(lines, "- "+strings.Join(some, " ")+b.particulars(alike[0]))
			}
		}
	}
	return lines
}

const longestDetail = 300

// isSharedAdvice reports whether several findings all end in it, so that once is enough.
func isSharedAdvice(pins []Pin, advice string) bool {
	differs := func(pin Pin) bool { return !pin.isFinding() || !strings.HasSuffix(pin.Detail, "; "+advice) }
	return len(pins) > 1 && !slices.ContainsFunc(pins, differs)
}

func (b *board) particulars(pin Pin) (said string) {
	if day := b.Behind[pin.Lag]; day != "" {
		said = " · " + day
	}
	if pin.isFinding() || pin.Reason == reason.Hold {
		said += " · " + markdown.Code(markdown.Clip(pin.Detail, longestDetail))
	}
	return said
}
