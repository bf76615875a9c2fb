package text

import (
	"regexp"
)

// What the analyzers beyond flags say.

// Why one of them cannot tell.
var (
	ErrNoLaunch        = doubt(Phrase{"no launch could be read", "未能读取到启动命令"})
	ErrNoMove          = doubt(Phrase{"the version does not change", "版本没有变化"})
	ErrHubOff          = doubt(Phrase{"the model hub is off", "已关闭模型仓库查询"})
	ErrModelNotNamed   = doubt(Phrase{"the launch names no model of the hub", "启动命令没有指定模型仓库中的模型"})
	ErrModelOverridden = doubt(Phrase{"the launch chooses the model's implementation itself", "启动命令自行指定了模型实现"})
	ErrNoGPU           = doubt(Phrase{"the GPU is not known; name it under `hardware` in the config", "GPU 型号未知，请在配置的 `hardware` 中指定"})
	ErrNoDriver        = doubt(Phrase{"the driver is not known; name it under `hardware` in the config", "驱动版本未知，请在配置的 `hardware` 中指定"})
)

// DriverNotKnown is for a CUDA that is newer than our table.
func DriverNotKnown(cuda string) error {
	return doubt(Phrase{"we do not know which driver CUDA %s needs", "尚不清楚 CUDA %s 所需的驱动版本"}, cuda)
}

// NotProven weakens the words of a fault.
func NotProven(fault Phrase) Phrase {
	return fault.Then(Phrase{"This is likely, and not proven.", "这只是推断，尚无确证。"})
}

// SettingIgnored is a key or a choice that no longer does anything.
func SettingIgnored(what, path string, line int) Phrase {
	return Phrase{"The new version silently ignores %s, which %s passes.", "新版本会直接忽略 %s 且不报错，而 %s 处仍在使用。"}.With(Code(what), place(path, line))
}

// ModelUnsupported names the last release with the architecture, if that is known.
func ModelUnsupported(architecture, model, last string) Phrase {
	words := Phrase{"**The new version no longer supports %s**, the architecture of %s.", "**新版本不再支持 %s**，而 %s 使用的正是该架构。"}.
		With(Code(architecture), Code(model))
	if last == "" {
		return words
	}
	return words.Then(Phrase{"The last release that does is %s.", "最后一个支持该架构的版本是 %s。"}.With(Code(last)))
}

// GPUUnsupported lists what the image is built for.
func GPUUnsupported(gpu, architecture, builtFor string) Phrase {
	return Phrase{"**The new image is not built for the %s** (%s), only for %s.", "**新镜像未针对 %s 编译**（%s），仅支持 %s。"}.
		With(Code(gpu), Plain(architecture), Code(builtFor))
}

// DriverTooOld names a variant that would run, if there is one.
func DriverTooOld(cuda string, least int, driver, variant string) Phrase {
	words := Phrase{"**The new image has %s, which needs driver %d or later**, and this one is %s.", "**新镜像使用 %s，需要 %d 或更高版本的驱动**，而当前驱动为 %s。"}.
		With(Code("CUDA "+cuda), least, Code(driver))
	if variant == "" {
		return words
	}
	return words.Then(Phrase{"The variant %s would run.", "可改用 %s 变体。"}.With(Code(variant)))
}

// PackageMissing points at where it is used.
func PackageMissing(name, path string, line int) Phrase {
	return Phrase{"**The new image no longer has %s**, which %s uses. Install it before that.", "**新镜像不再包含 %s**，而 %s 处会用到，请先自行安装。"}.
		With(Code(name), place(path, line))
}

// DefaultChanged says how to keep the old value, if there is a way.
func DefaultChanged(setting, from, to, keep string) Phrase {
	words := Phrase{"The default of %s changes from %s to %s.", "%s 的默认值由 %s 变为 %s。"}.With(clipped(setting), clipped(from), clipped(to))
	if keep == "" {
		return words
	}
	return words.Then(Phrase{"%s keeps the old one.", "如需沿用旧值，请设置 %s。"}.With(clipped(keep)))
}

// DependencyChanged is about a pinned one.
func DependencyChanged(name, from, to string) Phrase {
	return Phrase{"%s changes from %s to %s.", "%s 由 %s 变为 %s。"}.With(Plain(name), clipped(from), clipped(to))
}

func clipped(foreign string) string {
	const longest = 120
	return Code(Clip(foreign, longest))
}

// BuildInRelease is the way back for a custom build whose commit upstream has.
func BuildInRelease(release string) Phrase {
	return Phrase{
		"The release %s has the commit that this image was built from, though not what the build may have added. `imagebump bump --override-pins` moves there.",
		"正式版 %s 已包含构建该镜像所用的提交，但不一定包含构建时额外加入的内容。可用 `imagebump bump --override-pins` 切换过去。",
	}.With(Code(release))
}

// LaunchInRelease is the same without that proof.
func LaunchInRelease(release string) Phrase {
	return Phrase{
		"The release %s has the model's architecture and takes this launch. That is weaker evidence than a commit: none that upstream has is known for this image. `imagebump bump --override-pins` moves there.",
		"正式版 %s 支持该模型架构，也接受当前的启动参数。由于无法在上游找到该镜像对应的提交，这一依据相对较弱。可用 `imagebump bump --override-pins` 切换过去。",
	}.With(Code(release))
}

// Changes folds what else is new in an image.
func (p *Page) Changes(summary Phrase, changes []Phrase) {
	if len(changes) == 0 {
		return
	}
	var content Page
	for _, change := range changes {
		content.bullet(Same("%s"), change)
	}
	p.fold(summary.With(len(changes)), &content)
}

// Suspects heads what may have made a sweep fail or regress.
var Suspects = Phrase{"Suspects: dependencies and defaults that this version changes (%d)", "可能的原因：该版本变更的依赖和默认值（%d 项）"}

var suspectsFold = regexp.MustCompile(`(?s)\n<details>\s*<summary>(Suspects|可能的原因).*?</details>\n`)

// WithoutSuspects returns a comment as it would be if none were known.
func WithoutSuspects(comment string) string { return suspectsFold.ReplaceAllString(comment, "") }
