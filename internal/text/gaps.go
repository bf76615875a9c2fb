package text

import (
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/secret"
)

// A Gap words why a part of a launch was not read.
type Gap struct {
	Phrase
	Cure         Phrase
	NeedsListing bool // The config's `launches` closes it.
}

func gap(words Phrase, names ...string) Gap {
	const longest = 120
	return Gap{Phrase: words.With(lists.Map(names, func(name string) any {
		return Code(Clip(secret.Guard{}.Hide(strings.ReplaceAll(name, "\x00", "…")), longest))
	})...)}
}

func (g Gap) curedBy(english, chinese string) Gap {
	g.Cure = Phrase{english, chinese}
	return g
}

func (g Gap) listable() Gap {
	g.NeedsListing = true
	return g.curedBy("name the files with its arguments under `launches` in the config", "请在配置的 `launches` 中指明参数所在的文件")
}

// The gaps that name nothing.
var (
	NoCommand  = gap(Phrase{"no command was found for this image", "未找到该镜像的启动命令"}).listable()
	NoChart    = gap(Phrase{"the chart or the tool that starts this image is not in the repository, and may add arguments", "启动该镜像的 chart 或工具不在仓库中，它可能还会添加参数"}).listable()
	BuildsOnly = gap(Phrase{"this image is built without a command, so its arguments come from whoever runs it", "该镜像构建时未指定命令，参数由运行方提供"}).listable()
	OwnBuild   = gap(Phrase{"this image is only named after the engine, and its entry point may add arguments or take some itself", "该镜像只是名称中带有引擎名，其入口程序可能会添加参数，也可能自行处理部分参数"})
	Netted     = gap(Phrase{"these flags look like the engine's, and no launch that was read has them", "这些参数看起来属于该引擎，但已读取的启动命令中都没有它们"}).listable()
	TooMuch    = gap(Phrase{"reading it passes a limit of size or work", "读取时超出了大小或计算量限制"}).curedBy("split it, or simplify it", "请拆分或简化")
	NoScript   = gap(Phrase{"no companion or script was found for this recipe", "未找到该配方的配套文件或脚本"}).listable().
			curedBy("see `companions` and `launches` in the config", "请检查配置中的 `companions` 和 `launches`")
)

// NothingListed is a pattern under `launches` that leads to no arguments.
func NothingListed(pattern string) Gap {
	return gap(Phrase{"the config's `launches` names %s, and no such file has arguments for this engine", "配置的 `launches` 中列出了 %s，但匹配的文件里没有该引擎的参数"}, pattern).
		curedBy("correct the pattern", "请修正该模式")
}

// UnknownArguments is an expansion that may hold arguments.
func UnknownArguments(expression string) Gap {
	return gap(Phrase{"%s may hold arguments, and its value is not in the repository", "%s 可能包含参数，但仓库中没有它的取值"}, secret.WithoutArguments(expression)).
		curedBy("give it one there, or spell the arguments out", "请在仓库中为其赋值，或直接写出参数")
}

// UnknownProgram is a command that may start the engine.
func UnknownProgram(name string) Gap {
	return gap(Phrase{"it runs %s, which may start the engine and cannot be read here", "其中运行的 %s 可能会启动引擎，但无法读取"}, name).listable()
}

// LineOfFlags is a command that begins with a flag.
func LineOfFlags(flag string) Gap {
	return gap(Phrase{"a command begins with %s, which a shell would take for a program", "有一条命令以 %s 开头，shell 会把它当作程序名"}, flag).
		curedBy("if the line above goes on here, end that with a backslash", "如果它是上一行的续行，请在上一行末尾补上反斜杠")
}

// Absent is a file, a base or a ConfigMap that the repository lacks.
func Absent(name string) Gap {
	return gap(Phrase{"%s is not in the repository", "仓库中没有 %s"}, name).curedBy("commit it, or correct its name", "请提交该文件或修正名称")
}

// Outside is a path that leads out of the repository, or a URL.
func Outside(name string) Gap {
	return gap(Phrase{"%s lies outside the repository, and nothing there is read", "%s 位于仓库之外，不会被读取"}, name).curedBy("keep a copy inside", "请在仓库内保留一份副本")
}

// Cycle is a file or a service that comes back to itself.
func Cycle(name string) Gap {
	return gap(Phrase{"%s leads back to itself", "%s 存在循环引用"}, name).curedBy("break that cycle", "请先解除")
}

// Unparsed is a file or a script that is broken.
func Unparsed(name string, cause error) Gap {
	fault, _, _ := strings.Cut(cause.Error(), "; ") // A parser's own advice would be cut off, and is in English only.
	return gap(Phrase{"%s does not parse (%s)", "无法解析 %s（%s）"}, name, fault).curedBy("mend it", "请先修正")
}

// Unrendered is a template that fails with its values.
func Unrendered(name string, cause error) Gap {
	return gap(Phrase{"%s does not render (%s)", "无法渲染 %s（%s）"}, name, cause.Error()).curedBy("mend it, or its values", "请修正模板或其 values")
}

// Unfollowed is a feature of a format that would have to be run or is not modelled.
func Unfollowed(feature string) Gap {
	return gap(Phrase{"%s may change the arguments, and is not followed", "%s 可能会改变参数，但暂不支持解析"}, feature).listable()
}

// NotRead is the note of a gap.
func NotRead(why Gap, path string, line int) Phrase {
	return Phrase{"Not read, at %s: %s; %s.", "%s 处未能读取：%s；%s。"}.With(place(path, line), why.Phrase, why.Cure)
}
