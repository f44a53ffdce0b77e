package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/sshd"
)

func (r *rig) request(tool string, a args, context protocol.CallContext) protocol.Invoke {
	r.t.Helper()
	raw, err := json.Marshal(a)
	must(r.t, err)
	return protocol.Invoke{ToolID: tool, Arguments: raw, Context: context}
}

func (r *rig) tryDescribe(tool string, a args, brief bool) (protocol.Description, error) {
	return r.ch.Link.Describe(r.t.Context(), r.ch.ID, "", r.request(tool, a, protocol.CallContext{Brief: brief}))
}

// refuses wants a full description to fail, so that nobody is asked.
func (r *rig) refuses(tool string, a args, code protocol.Code, words string) {
	r.t.Helper()
	_, err := r.tryDescribe(tool, a, false)
	r.wantError(err, code, words)
}

// judged returns what policy gets of a call: its operations, or else a question mark and its verbatim parts.
func (r *rig) judged(tool string, a args) string {
	r.t.Helper()
	d := r.describe(tool, a)
	if len(d.Operations) > 0 {
		return strings.Join(d.Operations, " ¦ ")
	}
	return "?" + strings.Join(d.Verbatim, " ¦ ")
}

func TestCommandsAreDescribedForPolicy(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	equal(t, r.judged("ssh_exec", args{"command": "grep a *.log >x 2>&1"}), "grep a *.log ¦ > x ¦ 2>&1")
	r.refuses("ssh_exec", args{"command": "echo 'a"}, protocol.CodeInvalidArguments, "cannot read")
	r.run("true") // from now on the shell can be asked
	for _, c := range []struct{ command, stdin, judged string }{
		{"\ufeffdf  -h\r\n", "", "df -h"},
		{"/bin/rm x &>$(touch ran)", "", "/bin/rm x ¦ touch ran ¦ $(touch ran) ¦ > $(touch ran) ¦ 2>&1"},
		{"sudo reboot && df", "", "?sudo reboot ¦ df"},
		{"wc -l", "a b\n", `?wc -l <<< $'a b\n'`},
		{"sudo -S id", "marked-1\n", "?"},
		{"curl -u bo:marked-2 x", "", "curl -u bo:" + hidden + " x"},
	} {
		a := args{"command": c.command, "stdin": c.stdin}
		equal(t, r.judged("ssh_exec", a), c.judged)
		brief, err := r.tryDescribe("ssh_exec", a, true)
		must(t, err)
		full := r.describe("ssh_exec", a)
		equal(t, fmt.Sprint(brief.Operations, *brief.Scope), fmt.Sprint(full.Operations, *full.Scope))
		brief.Spellings = nil
		r.noPasswords(fmt.Sprint(brief, *brief.Scope))
	}
	equal(t, fmt.Sprint(r.describe("ssh_exec", args{"command": "/bin/rm x"}).Aliases), "map[/bin/rm x:[rm x]]")
	equal(t, r.run("ls ~").Stdout, "")

	sh := r.shell()
	sh.write("PS1='$'' '\n")
	sh.until("$ ")
	typing := args{"shell_id": sh.ID, "input": "uptime\n"}
	equal(t, r.judged("ssh_shell_write", typing), "?uptime")
	sh.write("rm ")
	equal(t, r.judged("ssh_shell_write", typing), "?")

	r.reconfigure(nil, r.entry("web1", "raw_commands: yes"))
	equal(t, r.judged("ssh_exec", args{"command": "df -h; uptime"}), "?df -h; uptime")
	equal(t, r.judged("ssh_exec", args{"command": "show ip (brief"}), "?show ip (brief")
}

func TestAScopeIsTheseVeryCommands(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	scope := *r.describe("ssh_exec", args{"command": "df -h"}).Scope
	equal(t, scope.Text, "df -h")
	equal(t, *r.describe("ssh_exec", args{"command": "df -h", "timeout_seconds": 5}).Scope, scope)
	keys := []string{scope.Key}
	for _, a := range []args{
		{"command": "df -h; rm x"}, {"command": "df -h | rm x"},
		{"command": "df -h", "stdin": "a"}, {"command": "df -h", "stdin": "b"},
		{"command": "mysql -pmarked-1"}, {"command": "mysql -pmarked-2"},
	} {
		key := r.describe("ssh_exec", a).Scope.Key
		equal(t, slices.Contains(keys, key), false)
		keys = append(keys, key)
	}
	granted := protocol.CallContext{Scope: scope.Key}
	_, err := r.ch.Link.Invoke(t.Context(), r.ch.ID, "", r.request("ssh_exec", args{"command": "df -h"}, granted))
	must(t, err)
	_, err = r.ch.Link.Invoke(t.Context(), r.ch.ID, "", r.request("ssh_exec", args{"command": "echo >~/ran"}, granted))
	r.wantError(err, protocol.CodeTargetChanged, "")
	equal(t, r.read("ran"), "")
}

func TestEachShellJudgesItsOwnSyntax(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ valid, invalid, judged string }{
		"bash": {valid: "cat <<EOF\nno end", invalid: "touch ~/ran\nif true; then", judged: "df ¦ > x ¦ 2>&1"},
		"zsh":  {valid: "for x (a b) touch $(touch ~/ran)", invalid: "touch ~/ran\necho 'a", judged: "df ¦ > x ¦ 2>&1"},
		"dash": {valid: "echo ${x/a/b}", invalid: "touch ~/ran\ncat <(true)", judged: "?df &>x"},
		"fish": {valid: "echo (touch ~/ran)", judged: "?df &>x"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, err := exec.LookPath(name)
			must(t, err)
			forced := fmt.Sprintf(`ForceCommand SHELL=%[1]s exec %[1]s -c "$SSH_ORIGINAL_COMMAND"`, path)
			r := start(t, setup{Options: sshd.Options{Config: []string{forced}}})
			equal(t, r.judged("ssh_exec", args{"command": "df -h && uptime"}), "df -h ¦ uptime")
			equal(t, r.judged("ssh_exec", args{"command": "df &>x"}), "?df &>x")
			r.run("true")
			r.Restart()
			r.reopen(r.ch.ID)
			equal(t, r.judged("ssh_exec", args{"command": "df &>x"}), c.judged)
			equal(t, r.judged("ssh_exec", args{"command": c.valid}), "?"+c.valid)
			if c.invalid != "" {
				r.refuses("ssh_exec", args{"command": c.invalid}, protocol.CodeInvalidArguments, "none of it ran: 2:")
			}
			equal(t, r.run("test -e ~/ran").ExitCode, 1)
		})
	}
}

func TestCallsThatCannotRunAreRefusedWhenDescribed(t *testing.T) {
	t.Parallel()
	r := start(t, setup{settings: []string{"max_file_bytes: 1000"}})
	r.run("cd; echo a a >file; echo a >frozen; mkdir locked; chmod 555 frozen locked; mkfifo pipe; seq 999 >large")
	sh := r.shell()
	edit := func(path, old string) args { return args{"path": path, "old": old, "new": "b"} }
	const invalid, failed = protocol.CodeInvalidArguments, protocol.CodeToolFailed
	for _, c := range []struct {
		tool string
		a    args
		code protocol.Code
		// ofTarget marks an error that comes from the host's files, which a brief description must not give.
		ofTarget bool
		words    string
	}{
		{"ssh_exec", args{"command": " "}, invalid, false, "empty"},
		{"ssh_exec", args{"command": "df &&"}, invalid, false, "cannot read"},
		{"ssh_exec", args{"command": "df", "timeout_seconds": 601}, invalid, false, "600"},
		{"ssh_shell_open", args{"cols": 1001}, invalid, false, "cols"},
		{"ssh_shell_write", args{"shell_id": "gone", "input": "a"}, invalid, false, "no such shell"},
		{"ssh_shell_read", args{"shell_id": sh.ID, "cursor": 1 << 30}, invalid, false, "past the end"},
		{"ssh_shell_signal", args{"shell_id": sh.ID, "signal": "STOP"}, invalid, false, "must be one of"},
		{"ssh_shell_signal", args{"shell_id": "gone", "signal": "INT"}, invalid, false, "no such shell"},
		{"ssh_shell_resize", args{"shell_id": "gone", "cols": 1, "rows": 1}, invalid, false, "no such shell"},
		{"ssh_shell_close", args{"shell_id": "gone"}, invalid, false, "no such shell"},
		{"ssh_download", args{"path": "folder/"}, invalid, false, "folder"},
		{"ssh_download", args{"path": "missing"}, failed, true, "no such file"},
		{"ssh_download", args{"path": "large"}, invalid, true, "max_file_bytes"},
		{"ssh_upload", r.sending("missing/file", "x"), failed, true, "folder does not exist"},
		{"ssh_upload", r.sending("file/file", "x"), failed, true, "folder does not exist"},
		{"ssh_upload", r.sending("locked/file", "x"), failed, true, "permission denied"},
		{"ssh_upload", r.sending("locked", "x"), invalid, true, "folder"},
		{"ssh_edit", edit("file", ""), invalid, false, "old is empty"},
		{"ssh_edit", edit("file", "b"), invalid, false, "are the same"},
		{"ssh_edit", edit("file", "c"), invalid, true, "does not occur"},
		{"ssh_edit", edit("file", "a"), invalid, true, "2 times"},
		{"ssh_edit", edit("missing", "a"), failed, true, "no such file"},
		{"ssh_edit", edit("frozen", "a"), failed, true, "permission denied"},
		{"ssh_edit", edit("pipe", "a"), invalid, true, "not a regular file"},
		{"ssh_edit", edit("large", "999"), invalid, true, "larger than 1000 bytes"},
		{"ssh_undo", args{"undo_id": "unknown"}, invalid, false, ""},
	} {
		r.refuses(c.tool, c.a, c.code, c.words)
		if _, err := r.tryDescribe(c.tool, c.a, true); (err == nil) != c.ofTarget {
			t.Errorf("the brief description of %s %v gave %v", c.tool, c.a, err)
		}
	}
	r.describe("ssh_shell_open", args{})
	r.describe("ssh_download", args{"path": "file"})
	r.sshd.Stop()
	r.awaitStatus("web1", protocol.StatusOffline)
	r.refuses("ssh_exec", args{"command": "df"}, failed, "the host")
}

func TestCardHasTraitsAndReadyRulesThatMatch(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	card, err := r.Card(t.Context())
	must(t, err)
	changes := protocol.Traits{PreviewReadsAs: "ssh_download", UndoneBy: "ssh_undo"}
	covered := changes
	covered.CoveredBy = []string{"ssh_upload"}
	traits := map[string]protocol.Traits{
		"ssh_exec":        {ReportsOperations: true},
		"ssh_shell_write": {ReportsOperations: true},
		"ssh_upload":      changes,
		"ssh_edit":        covered,
		"ssh_undo":        covered,
	}
	for _, tool := range card.Tools {
		equal(t, fmt.Sprint(tool.ID, tool.Traits), fmt.Sprint(tool.ID, traits[tool.ID]))
	}
	rule := card.ReadyRules[0]
	contains(t, strings.Join(rule.Operations, ","), "df -h,", "uptime,", "free -m,")
	r.run("true") // a redirection alone can be read only for a shell that is known
	for _, operation := range rule.Operations {
		equal(t, r.judged(rule.ToolID, args{"command": operation}), operation)
	}
	for _, text := range []string{rule.Title, rule.Description} {
		equal(t, card.Translate(locale.Chinese, text) == text, false)
	}
}
