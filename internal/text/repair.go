package text

import (
	"regexp"
	"strings"
)

// A Repair is a setting that the pull request renames, or without a new name drops.
type Repair struct {
	From, To, Path string
	IsAsked        bool // It did something, and a person has said to drop it.
}

// Line is the repair's in the changelog and in the commit message.
func (r Repair) Line() Phrase {
	if r.To == "" {
		return Phrase{"Drop %s from %s, since the new version rejects it", "从 %[2]s 中删除 %[1]s：新版本不再接受该设置"}.With(Plain(r.From), Plain(r.Path))
	}
	return Phrase{
		"Rename %s to %s in %s, since the new version removes the old name", "将 %[3]s 中的 %[1]s 改为 %[2]s：新版本已移除旧名称",
	}.With(Plain(r.From), Plain(r.To), Plain(r.Path))
}

var repairLine = regexp.MustCompile(`(?m)^(Rename \S+ to \S+ in|Drop \S+ from) .*, since the new version (removes the old name|rejects it)$`)

// HasRepair reports whether a commit message states one.
func HasRepair(message string) bool { return repairLine.MatchString(message) }

// Tuned is a setting that is changed as a person changed it in another pull request.
type Tuned struct {
	Name, Value, Path string
	IsRemoved         bool
}

func (t Tuned) phrase(spell func(string) string) Phrase {
	if t.IsRemoved {
		return Phrase{"Remove %s from %s", "从 %[2]s 中删除 %[1]s"}.With(spell(t.Name), spell(t.Path))
	}
	separator := "="
	if strings.HasPrefix(t.Name, "-") {
		separator = " "
	}
	return Phrase{"Set %s in %s", "在 %[2]s 中设置 %[1]s"}.With(spell(strings.TrimSpace(t.Name+separator+t.Value)), spell(t.Path))
}

// Line is the change's in the changelog and in the commit message.
func (t Tuned) Line() Phrase {
	return Phrase{"%s, which mended the same failure elsewhere", "%s：该改动已在别处修复了同样的故障"}.With(t.phrase(Plain))
}

// Words is the change in a pull request.
func (t Tuned) Words() Phrase {
	return Phrase{"**%s**, which mended the same failure in another pull request.", "**%s**：该改动已在另一个 PR 中修复了同样的故障。"}.With(t.phrase(Code))
}

// Mended passes a person's fix on to a pull request that has failed in the same way.
func Mended(number int, diff string, hasBox bool, voice Voice) []string {
	var comment Page
	comment.Heading(Phrase{"A fix to try", "可供参考的修复"})
	comment.Line(Phrase{"%s failed in the same way, and passed after this change.", "%s 曾因相同原因失败，在做了以下改动后已通过。"}, PullNumber(number))
	if hasBox {
		comment.Line(Phrase{"A box on the dashboard makes the same change here.", "勾选看板上对应的复选框，即可在此 PR 中做同样的改动。"})
	}
	const longestDiff = 20_000
	return append(comment.Sections(voice), Block("diff", Clip(diff, longestDiff)))
}
