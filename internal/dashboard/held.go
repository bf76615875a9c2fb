package dashboard

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

var holdReasons = map[reason.Code]text.Phrase{
	reason.OptIn:             {EN: "opt-in: agentic or multi-node", ZH: "agentic 或多节点配方，需手动启用"},
	reason.Hold:              {EN: "on hold", ZH: "已暂缓升级"},
	reason.UnknownRunner:     {EN: "unknown runner", ZH: "未知的 runner"},
	reason.CustomBuild:       {EN: "custom build", ZH: "定制镜像"},
	reason.FloatingTag:       {EN: "floating tag", ZH: "浮动标签"},
	reason.TooNew:            {EN: "too new", ZH: "尚未满足等待时间"},
	reason.LineEnded:         {EN: "its toolkit line or stream has ended", ZH: "所用的工具链或 nightly 系列已停止更新"},
	reason.NoPlatform:        {EN: "no image for the runner's platform", ZH: "没有适用于该 runner 平台的镜像"},
	reason.NoVariant:         {EN: "no matching variant", ZH: "没有匹配的镜像变体"},
	reason.WrongGPU:          {EN: "no image for the runner's GPU", ZH: "没有适用于该 GPU 的镜像"},
	reason.ManifestMissing:   {EN: "the newer tag has no manifest", ZH: "新标签缺少 manifest"},
	reason.Unordered:         {EN: "its tags cannot be ordered", ZH: "无法确定标签的先后顺序"},
	reason.CompanionMissing:  {EN: "a companion file is missing", ZH: "缺少配套的配置文件"},
	reason.CompanionMismatch: {EN: "a companion file has another image", ZH: "配套配置文件中的镜像不一致"},
	reason.CompanionInvalid:  {EN: "a companion file does not parse", ZH: "配套配置文件无法解析"},
	reason.FlagRejected:      {EN: "the new version rejects one of its flags", ZH: "新版本不再接受其启动参数"},
	reason.ArgumentsRejected: {EN: "the new version rejects its command line", ZH: "新版本不再接受其启动命令"},
	reason.FlagCaptured:      {EN: "the new version takes one of its flags for another", ZH: "新版本会把其某个参数当作另一个参数的缩写"},
	reason.GPUsTooFew:        {EN: "it has too few GPUs for the new version", ZH: "GPU 数量不满足新版本的要求"},
	reason.VariableClash:     {EN: "a Service's name makes a variable that the new version reads", ZH: "Service 名称生成的环境变量会被新版本误读"},
	reason.ModelUnsupported:  {EN: "the new version does not support its model", ZH: "新版本不再支持其模型"},
	reason.PackageMissing:    {EN: "the new image lacks a package that it needs", ZH: "新镜像缺少所需的软件包"},
	reason.GPUUnsupported:    {EN: "the new image does not support its GPU", ZH: "新镜像不支持其 GPU"},
	reason.DriverTooOld:      {EN: "the new image needs a newer driver", ZH: "新镜像需要更高版本的驱动"},
	reason.PatchedEngine:     {EN: "it patches the engine of the pinned image", ZH: "其补丁仅适用于当前镜像"},
	reason.NotChecked:        {EN: "its flags could not be checked", ZH: "无法检查其启动参数"},
	reason.DeadSibling:       {EN: "its sweep would also run a recipe whose image is gone", ZH: "扫描会一并运行镜像已失效的其他配方"},
	reason.Together:          {EN: "it moves only together with other recipes", ZH: "须与其他配方一同升级"},
	reason.SharedAnchor:      {EN: "it shares its image through an anchor", ZH: "通过锚点与其他配方共用镜像"},
	reason.SharedCompanion:   {EN: "it shares a companion file", ZH: "与其他配方共用配置文件"},
	reason.Uneditable:        {EN: "its image cannot be edited in place", ZH: "镜像字段无法原地修改"},
}

// isFinding reports whether the pin stays held until somebody changes a file.
func (p Pin) isFinding() bool {
	return slices.Contains([]reason.Code{
		reason.FlagRejected, reason.ArgumentsRejected, reason.FlagCaptured, reason.GPUsTooFew, reason.VariableClash,
		reason.DriverTooOld, reason.ModelUnsupported, reason.PackageMissing, reason.GPUUnsupported, reason.PatchedEngine,
		reason.CompanionMissing, reason.CompanionMismatch, reason.CompanionInvalid, reason.DeadSibling, reason.UnknownRunner, reason.Uneditable,
	}, p.Reason)
}

// held gives each reason once. The opt-in pins come last: there are many, and a long body loses its end.
func (b *sheet) held(pins []Pin) (lines []string) {
	isOptIn := func(pin Pin) bool { return pin.Reason == reason.OptIn }
	pins = append(lists.Where(pins, func(pin Pin) bool { return !isOptIn(pin) }), lists.Where(pins, isOptIn)...)
	for _, group := range lists.GroupBy(pins, func(pin Pin) reason.Code { return pin.Reason }) {
		why, isKnown := holdReasons[group[0].Reason]
		if !isKnown {
			why = text.Same(text.Code(string(group[0].Reason)))
		}
		lines = append(lines, "", b.Voice.Both(why), "")
		if advice := group[0].Advice; isSharedAdvice(group, advice) {
			lines = append(lines, text.Code(text.Clip(advice, longestDetail)), "")
			for i := range group {
				group[i].Detail = strings.TrimSuffix(group[i].Detail, "; "+advice)
			}
		}
		for _, alike := range lists.GroupBy(group, Pin.finding) {
			lines = append(lines, b.alike(alike)...)
		}
	}
	return lines
}

// alike tells a finding once, with the pins beneath it that it holds.
func (b *sheet) alike(pins []Pin) (lines []string) {
	bullet := "- "
	if finding := pins[0].finding(); finding != "" {
		lines, bullet = []string{"- " + text.Code(text.Clip(finding, longestDetail))}, "  - "
	}
	for _, since := range lists.GroupBy(pins, func(pin Pin) string { return b.Behind[pin.Lag] }) {
		keys := text.Codes(lists.Map(since, func(pin Pin) string { return pin.Key }))
		for some := range slices.Chunk(keys, 10) { // A body is shortened by whole lines.
			lines = append(lines, strings.TrimSuffix(bullet+strings.Join(some, " ")+" · "+b.Behind[since[0].Lag], " · "))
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

// finding is what the pin's reason does not tell by itself.
func (p Pin) finding() string {
	if p.isFinding() || p.Reason == reason.Hold {
		return p.Detail
	}
	return ""
}
