package notice

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func commands(count, bytes int) []core.Approval {
	var approvals []core.Approval
	for i := range count {
		command := fmt.Sprintf("step-%d-%s", i, strings.Repeat("x", bytes))
		approvals = append(approvals, core.Approval{
			ID:        core.NewApprovalID(),
			ToolID:    "ssh_exec",
			Approver:  core.ByOwner,
			Summary:   "run a command",
			Arguments: fmt.Appendf(nil, `{"resource_key":"web1","command":%q}`, command),
		})
	}
	return approvals
}

func TestAPromptForSeveralShowsEachCallWholeOrLeavesItOut(t *testing.T) {
	for _, c := range []struct{ count, bytes, unshown, buttons int }{
		{count: 2, bytes: 10, buttons: 6},
		{count: maxWithOwnButtons, bytes: 10, buttons: 20},
		{count: core.MaxCallsInAnswer, bytes: 100, buttons: 2},
		{count: 5, bytes: 8000, unshown: 2, buttons: 10},
		{count: 2, bytes: 9000, unshown: 2, buttons: 3},
	} {
		approvals := commands(c.count, c.bytes)
		text, actions, unshown := PromptTogether(core.User{}, approvals, "")
		if len(unshown) != c.unshown || len(actions) != c.buttons {
			t.Errorf("%+v: %d calls are left out, and there are %d buttons", c, len(unshown), len(actions))
		}
		for i, a := range approvals {
			shown := strings.Contains(text, fmt.Sprintf("step-%d-%s\n", i, strings.Repeat("x", c.bytes)))
			offered := strings.Contains(text, Code(core.DecisionText(a.ID, core.AnswerApprove)))
			if shown != offered || shown == slices.Contains(unshown, a.ID) {
				t.Errorf("%+v: call %d is shown (%v), and can be approved (%v)", c, i, shown, offered)
			}
		}
	}
}

func TestTheWordsOfAPromptForSeveralAreCommands(t *testing.T) {
	for _, language := range []string{"", core.Chinese} {
		owner := core.User{}
		owner.Language = language
		text, _, _ := PromptTogether(owner, commands(2, 1), "")
		paragraphs := strings.Split(text, "\n\n")
		for i, verb := range []string{core.CommandApprove, core.CommandReject} {
			line := paragraphs[len(paragraphs)-2+i]
			if command, _ := core.ParseCommand(line); !command.All || command.Verb != verb {
				t.Errorf("%s is read as %+v", line, command)
			}
		}
	}
}
