package job

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
)

// A sample is a branch and a commit message of the kind that the bot pushes.
type sample struct {
	branch  string
	message string // Empty while nothing could move.
}

func sampleOf(plan *bumper.Plan) sample {
	if plan == nil || len(plan.Changes) == 0 {
		return sample{branch: "imagebump/probe"}
	}
	return sample{branch: plan.Changes[0].Branch, message: plan.Changes[0].CommitMessage()}
}

// forbiddingRules keep the bot from making, amending or deleting a branch.
var forbiddingRules = []string{"creation", "update", "deletion", "non_fast_forward", "required_signatures", "pull_request", "required_status_checks"}

func examineRules(ctx context.Context, client *github.Client, base string, ours sample) Examination {
	rules, err := client.BranchRules(ctx, ours.branch)
	baseRules, baseErr := client.BranchRules(ctx, base)
	if err := cmp.Or(err, baseErr); err != nil {
		return Examination{Name: "rules", Status: Doubtful, Message: err.Error()}
	}
	forbidding, unknown := ours.against(rules)
	protected, protectionErr := client.ProtectionWantsSignatures(ctx, base)
	switch {
	case len(forbidding) > 0:
		return Examination{"rules", Broken, "branches named imagebump/* are under the rules " + strings.Join(forbidding, ", "),
			"exclude imagebump/* from that ruleset; if the App may bypass it, all is well"}
	case protected || slices.ContainsFunc(baseRules, func(r github.Rule) bool { return r.Type == "required_signatures" }):
		return Examination{"rules", Broken, base + " requires signed commits, and the bot's are unsigned, which can block even a squash merge",
			"let those who merge its pull requests bypass that rule"}
	case len(unknown) > 0:
		return Examination{"rules", Doubtful, "it is not known whether the bot's commits fit the rules " + strings.Join(unknown, ", "),
			"run the doctor again when a pin can move"}
	case protectionErr != nil:
		return healthy("rules", "no ruleset forbids pushing to imagebump/*; the token may not read the classic protection of %s", base)
	}
	return healthy("rules", "none forbids pushing to imagebump/*")
}

// against returns the types of the rules that the sample breaks, and of those that it cannot be tried on.
func (s sample) against(rules []github.Rule) (broken, unknown []string) {
	texts := map[string]string{
		"branch_name_pattern":         s.branch,
		"commit_message_pattern":      s.message,
		"commit_author_email_pattern": git.BotMail,
		"committer_email_pattern":     git.BotMail,
	}
	for _, rule := range rules {
		text, isPattern := texts[rule.Type]
		allowed, err := rule.Pattern.Allows(text)
		switch {
		case isPattern && (text == "" || err != nil):
			unknown = append(unknown, rule.Type)
		case isPattern && !allowed, slices.Contains(forbiddingRules, rule.Type):
			broken = append(broken, rule.Type)
		}
	}
	return broken, unknown
}
