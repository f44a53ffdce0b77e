package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const hidden = protocol.Hidden

func (r *rig) describe(tool string, a args) protocol.Description {
	r.t.Helper()
	raw, err := json.Marshal(a)
	must(r.t, err)
	d, err := r.ch.Link.Describe(r.t.Context(), r.ch.ID, "", protocol.Invoke{ToolID: tool, Arguments: raw})
	must(r.t, err)
	if strings.Contains(d.Summary+d.Guard+string(d.Arguments), "marked-") {
		r.t.Errorf("the description holds a password: %s %s %s", d.Summary, d.Guard, d.Arguments)
	}
	return d
}

// shown returns an argument as the host would store it.
func (r *rig) shown(d protocol.Description, a args, name string) string {
	r.t.Helper()
	if len(d.Arguments) == 0 {
		return a[name].(string)
	}
	var stored args
	must(r.t, json.Unmarshal(d.Arguments, &stored))
	return stored[name].(string)
}

func (r *rig) invoke(tool string, a args, guard string) error {
	raw, err := json.Marshal(a)
	must(r.t, err)
	context := protocol.CallContext{CallID: protocol.NewID("call"), Guard: guard}
	call := protocol.Invoke{ToolID: tool, Arguments: raw, Context: context}
	_, err = r.ch.Link.Invoke(r.t.Context(), r.ch.ID, "", call)
	return err
}

// approve describes an input and types it under its guard, as the host does. It returns what the approver saw.
func (sh *shell) approve(input string) string {
	sh.t.Helper()
	a := args{"shell_id": sh.ID, "input": input}
	d := sh.describe("ssh_shell_write", a)
	must(sh.t, sh.invoke("ssh_shell_write", a, d.Guard))
	return sh.shown(d, a, "input")
}

func (r *rig) noPasswords(texts ...string) {
	r.t.Helper()
	_, audit := r.audit("state/audit.jsonl")
	for _, text := range append(texts, audit, r.Log()) {
		if strings.Contains(text, "marked-") {
			r.t.Errorf("a password is in: %s", text)
		}
	}
}

func TestAnswerToAPasswordPromptIsHidden(t *testing.T) {
	t.Parallel()
	sh := start(t, setup{settings: []string{"audit_shell_input: full"}}).shell()
	// script gives its command a terminal of its own, as ssh and sudo do.
	for _, c := range []struct{ command, prompt string }{
		{`read -s -p "[sudo] pass""word for bo: " p; echo "$p" >~/got`, "password for bo: "},
		{`read -s -p "Magic wo""rd? " p; echo "$p" >~/got`, "word? "},
		{`echo wai""ting; read -s p; echo "$p" >~/got`, "waiting\n"},
		{`read -p "Enter pass""phrase: " p; echo "$p" >~/got`, "passphrase: "},
		{`script -qc 'read -s -p "请输入""密码：" p; echo "$p" >~/got' /dev/null`, "请输入密码："},
		{`script -qc 'echo wai""ting; read -s p; echo "$p" >~/got' /dev/null`, "waiting\n"},
	} {
		equal(t, sh.approve(c.command+"\n"), c.command+"\n")
		sh.until(c.prompt)
		equal(t, sh.approve("marked-1 $x'\n"), hidden+"\n")
		sh.until("> ")
		equal(t, sh.read("got"), "marked-1 $x'\n")
		must(t, os.Remove(sh.path("got")))
	}
	sh.noPasswords(sh.readOutput(args{"cursor": 0}).Output)
}

func TestPromptsOfRealPrograms(t *testing.T) {
	t.Parallel()
	sh := start(t, setup{settings: []string{"audit_shell_input: full"}}).shell()
	sh.write("ssh-keygen -q -t ed25519 -f ~/key\n")
	sh.until("passphrase): ")
	equal(t, sh.approve("marked-phrase-2\nmarked-phrase-2\n"), hidden+"\n"+hidden+"\n")
	sh.until("> ")
	contains(t, sh.run("ssh-keygen -y -f ~/key -P marked-phrase-2").Stdout, "ssh-ed25519 ")

	sh.write("mariadb --no-defaults -S ~/no.sock -p\n")
	sh.until("Enter password: ")
	equal(t, sh.approve("marked-3\r"), hidden+"\r")
	sh.until("> ")
	sh.noPasswords(sh.readOutput(args{"cursor": 0}).Output)
}

func TestOnlyTheAnswerIsHidden(t *testing.T) {
	t.Parallel()
	sh := start(t, setup{}).shell()
	ask := func() {
		sh.write(`read -s -p "Pass""word: " p` + "\n")
		sh.until("Password: ")
	}
	ask()
	equal(t, sh.approve("marked-4\necho ne''xt\n"), hidden+"\necho ne''xt\n")
	sh.until("next\n> ")
	ask()
	equal(t, sh.approve("\x03"), "\x03")
	sh.until("> ")

	// None of these is a question for a password.
	sh.write(`read -p "Change the pass""word? [y/n]: " p` + "\n")
	sh.until("password? [y/n]: ")
	equal(t, sh.approve("y\n"), "y\n")
	sh.write("echo password:")
	equal(t, sh.approve(" mo''re\n"), " mo''re\n")
	sh.until("more\n> ")
	sh.write("PS1='Pass''word: '\n")
	sh.until("Password: ")
	equal(t, sh.approve("uptime\n"), "uptime\n")
}

func TestPasswordIsNeverTypedAsACommand(t *testing.T) {
	t.Parallel()
	sh := start(t, setup{}).shell()
	ask := func() {
		sh.write(`read -s -p "Pass""word: " p` + "\n")
		sh.until("Password: ")
	}
	ask()
	a := args{"shell_id": sh.ID, "input": "touch ~/marked-5\n"}
	d := sh.describe("ssh_shell_write", a)
	sh.call("ssh_shell_signal", args{"signal": "INT"}, nil)
	sh.until("> ")
	sh.wantError(sh.invoke("ssh_shell_write", a, d.Guard), protocol.CodeTargetChanged, "nothing was done")
	ask()
	sh.wantError(sh.invoke("ssh_shell_write", a, d.Guard), protocol.CodeTargetChanged, "nothing was done")

	// The repeat is hidden too, so it waits for a second prompt, which does not come.
	a["input"] = "touch ~/marked-5\ntouch ~/marked-5\n"
	d = sh.describe("ssh_shell_write", a)
	sh.wantError(sh.invoke("ssh_shell_write", a, d.Guard), protocol.CodeToolFailed, "did not ask again")
	equal(t, sh.run("ls ~ | grep -c marked").Stdout, "0\n")
}

func TestPasswordsInCommandsAreHidden(t *testing.T) {
	t.Parallel()
	r := start(t, setup{settings: []string{"audit_shell_input: full"}})
	a := args{"command": `PGPASSWORD='marked-6 '\''x' printenv PGPASSWORD | tee ~/got; true sudo`}
	d := r.describe("ssh_exec", a)
	equal(t, r.shown(d, a, "command"), `PGPASSWORD='`+hidden+`' printenv PGPASSWORD | tee ~/got; true sudo`)
	equal(t, strings.Join(d.Spellings, "|"), "marked-6 'x")
	equal(t, r.exec(a).Stdout, hidden+"\n")
	equal(t, r.read("got"), "marked-6 'x\n")

	a = args{"command": "false && sudo -S id", "stdin": "marked-7\ndata\n"}
	equal(t, r.shown(r.describe("ssh_exec", a), a, "stdin"), hidden+"\ndata\n")
	r.exec(a)
	equal(t, len(r.describe("ssh_exec", args{"command": "mkdir -pv logs"}).Arguments), 0)

	sh := r.shell()
	sh.call("ssh_shell_resize", args{"cols": 24, "rows": 10}, nil) // the echo wraps inside the password
	equal(t, sh.approve("MYSQL_PWD=marked-8-long-enough echo do''ne\n"), "MYSQL_PWD="+hidden+" echo do''ne\n")
	contains(t, sh.until("done\n"), "MYSQL_PWD="+hidden)
	// What was typed before decides what the quotes mean.
	sh.write("echo '")
	const trick = "PGPASSWORD='; echo vis''ible; : ' #'\n"
	equal(t, sh.approve(trick), trick)
	sh.noPasswords(sh.readOutput(args{"cursor": 0}).Output)

	card, err := r.Card(t.Context())
	must(t, err)
	plain := map[string]string{}
	for _, tool := range card.Tools {
		plain[tool.ID] = strings.Join(tool.PlainArguments, " ")
	}
	equal(t, plain["ssh_exec"], "resource_key timeout_seconds")
	equal(t, plain["ssh_shell_write"], "resource_key shell_id")
}
