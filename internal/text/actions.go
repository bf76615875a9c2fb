package text

import (
	"cmp"
	"fmt"
	"time"

	"github.com/imagebump/imagebump/internal/reason"
)

// reasons says why the bot acts on a pull request, or does not.
var reasons = map[reason.Code]Phrase{
	reason.NewerImage:   {"a newer image is proven", "已验证存在更新的镜像"},
	reason.Requested:    {"a person asked for it", "应维护者要求创建"},
	reason.Exists:       {"this pull request is open already", "该 PR 已存在"},
	reason.Unknown:      {"a look-up failed, so nothing is decided", "查询失败，暂不处理"},
	reason.Filtered:     {"some of its recipes are outside the filter", "部分配方不在筛选范围内"},
	reason.HumanCommits: {"held, because the branch has a person's commit", "分支上有人工提交，机器人不再改动"},
	reason.Reopened:     {"held, because a person reopened it", "已被人工重新打开，机器人不再改动"},
	reason.Hold:         {"held by the config or a comment", "已通过配置或注释暂缓升级"},
	reason.LabelRemoved: {"a person took the sweep label off", "扫描标签已被人工移除"},
	reason.Unfinished:   {"its opening stopped halfway", "创建过程此前中断"},
	reason.Conflict:     {"it conflicts with the base and was never swept", "与基础分支冲突，且尚未扫描"},
	reason.LostRace:     {"its label started no sweep within an hour", "添加标签一小时后扫描仍未启动"},
	reason.MarkerLost:   {"its description has lost the bot's marker, so it is left to people", "PR 描述中的机器人标记已丢失，交由人工处理"},
	reason.Refused:      {"GitHub refused an earlier write, so this run makes no more", "GitHub 拒绝了此前的写入，本次运行不再写入"},
	reason.Overtaken:    {"somebody else has just moved it on; the next run looks again", "刚刚有其他改动，留待下次运行处理"},

	reason.SweepRunning:    {"its sweep is running", "扫描正在运行"},
	reason.SweepUnreadable: {"its sweep's state cannot be read", "无法读取扫描状态"},
	reason.SweepGreen:      {"its sweep is green; it waits for a maintainer", "扫描已通过，等待维护者处理"},
	reason.SweepStopped:    {"its sweep was stopped", "扫描已被取消"},
	reason.SweepExpired:    {"it was labelled over a week ago and has no checks, which GitHub may have deleted, so it is left to people", "添加标签已超过一周且没有任何检查记录（可能已被 GitHub 清理），交由人工处理"},
	reason.NotChecked:      {"a rebuild would lose its flag repair while the flags cannot be checked", "目前无法检查启动参数，重建会丢失已做的参数修复"},
	reason.FlagRejected:    {"it lacks the repair of a flag that the new version rejects", "新版本不再接受某个启动参数，而此 PR 尚未修复"},
	reason.SweepFailed:     {"its sweep failed", "扫描失败"},
	reason.ClusterFault:    {"the cluster made its sweep fail, so it runs again", "扫描因集群问题失败，将重新运行"},
	reason.NeverSwept:      {"its sweep has not started", "扫描尚未开始"},

	reason.Reached:      {"the base branch already has this image, or has moved past it", "基础分支已使用该镜像，或已升级到更新的镜像"},
	reason.RecipeGone:   {"its recipes no longer exist", "相关配方已不存在"},
	reason.Pruned:       {"its tag is gone from the registry", "目标标签已从镜像仓库中删除"},
	reason.NewerRelease: {"a newer release exists", "上游已发布更新的版本"},
	reason.NewerNightly: {"a newer nightly exists", "上游已发布更新的 nightly"},

	reason.Declined:     {"a person closed or reverted this bump in %[1]s", "该升级已在 %[1]s 中被人工关闭或回退"},
	reason.Expired:      {"another bot closed this bump as stale in %[1]s", "该升级已在 %[1]s 中因长期无人处理被其他机器人关闭"},
	reason.NoPermission: {"the token may not change workflow files", "令牌没有修改 workflow 文件的权限"},
	reason.Resting:      {"the family rests after %[1]s, until %[2]s", "继 %[1]s 之后暂停升级，%[2]s 起恢复"},
	reason.Canary:       {"the canary %[1]s goes first for this image and SKU", "同一镜像和 SKU 先由金丝雀 %[1]s 验证"},
	reason.Budget:       {"the limit of open pull requests (limits.open) is reached", "未关闭的 PR 数量已达 limits.open 上限"},
	reason.SKULimit:     {"the limit of open pull requests for %[1]s (limits.per-sku) is reached", "%[1]s 上未关闭的 PR 数量已达 limits.per-sku 上限"},
	reason.SweepLimit:   {"the limit of sweeps at once (limits.sweeps) is reached", "同时运行的扫描数量已达 limits.sweeps 上限"},
	reason.Schedule:     {"the schedule lets no sweep start now", "当前不在允许启动扫描的时段内"},
	reason.ClusterBusy:  {"more workflow runs are queued than limits.queue allows, or they cannot be counted", "排队中的 workflow 数量超过 limits.queue 上限，或无法获取"},
	reason.Paused:       {"the dashboard says to pause", "已在看板上暂停"},
	reason.Ticked:       {"a person ticked its box on the dashboard", "维护者已在看板上勾选"},
	reason.OpenPR:       {"%[1]s is open for these pins or their family, and goes first; `groups` in the config gives pins a pull request of their own", "这些镜像或同一系列已有未关闭的 %[1]s，需先处理；如需单独的 PR，请在配置中使用 `groups`"},
	reason.OtherPR:      {"%[1]s, which is somebody else's, changes the same image", "他人提交的 %[1]s 正在修改同一镜像"},
}

var checkReasons = map[reason.Code]Phrase{
	reason.SweepRunning:    {"its checks are running", "检查正在运行"},
	reason.SweepUnreadable: {"its checks cannot be read", "无法读取检查状态"},
	reason.SweepGreen:      {"its checks have passed; it waits for a maintainer", "检查已通过，等待维护者处理"},
	reason.SweepStopped:    {"its checks were stopped", "检查已被取消"},
	reason.SweepFailed:     {"a check failed", "有检查未通过"},
	reason.NeverSwept:      {"no check has run; it waits for a maintainer", "没有运行任何检查，等待维护者处理"},
	reason.ClusterFault:    {"the runner made a check fail, so it runs again", "检查因 runner 问题失败，正在重新运行"},
	reason.Schedule:        {"it is outside the schedule", "当前不在允许的时段内"},
	reason.Conflict:        {"it conflicts with the base", "与基础分支冲突"},
	reason.Filtered:        {"some of its pins are outside the filter", "部分镜像引用不在筛选范围内"},
	reason.RecipeGone:      {"its files no longer name the image", "相关文件已不再引用该镜像"},
}

// OfChecks spells a reason for a repository without sweeps, if that differs.
func OfChecks(code reason.Code) (Phrase, bool) {
	phrase, differs := checkReasons[code]
	return phrase, differs
}

// Reason spells out the reason of an action. Some name what they wait for, and until when.
func Reason(code reason.Code, waitsFor string, until time.Time) Phrase {
	phrase, known := reasons[code]
	if !known {
		return Same(Code(string(code)))
	}
	// An index on every verb lets a phrase leave arguments unused.
	return Phrase{phrase.EN + "%.0[2]s", phrase.ZH + "%.0[2]s"}.With(waitsFor, Date(until))
}

// PullNumber names a pull request so that GitHub links it.
func PullNumber(number int) string { return fmt.Sprintf("#%d", number) }

// Closing is the comment on a pull request that the bot closes.
func Closing(why reason.Code, voice Voice) []string {
	var comment Page
	comment.Line(Phrase{"Closing this pull request: %s.", "关闭此 PR：%s。"}, voice.Either(Reason(why, "", time.Time{}), cmp.Or(checkReasons[why], Reason(why, "", time.Time{}))))
	if why != reason.Reached && why != reason.RecipeGone && !voice.Checks {
		comment.Line(Phrase{
			"A newer image gets a pull request of its own, so that no sweep result can be credited to the wrong image.",
			"新镜像会另开 PR，以免扫描结果被误算到其他镜像上。",
		})
	}
	return comment.Sections(voice)
}
