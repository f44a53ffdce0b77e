package tests

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// sshPlayQuiz is a model that starts a program in a shell, reads its question, answers it, and reports the verdict.
func sshPlayQuiz(req model.Request) model.Reply {
	var shell struct {
		ID     string `json:"shell_id"`
		Output string
	}
	var screen string
	done := map[string]int{}
	for _, result := range req.Results() {
		shell.Output = ""
		if json.Unmarshal([]byte(result.Text), &shell) != nil {
			return chatReport(req)
		}
		screen += shell.Output
		done[result.Name]++
	}
	switch {
	case done["ssh_shell_open"] == 0:
		return model.Use("ssh_shell_open", harness.Object{})
	case done["ssh_shell_close"] == 1:
		return model.Say("Screen:\n```\n" + screen + "\n```")
	case strings.Contains(screen, "Welcome, Ada"):
		return model.Use("ssh_shell_close", harness.Object{"shell_id": shell.ID})
	case done["ssh_shell_write"] == 0:
		return model.Use("ssh_shell_write", harness.Object{"shell_id": shell.ID, "input": "sh ~/quiz.sh\n"})
	case done["ssh_shell_write"] == 1 && strings.Contains(screen, "Your name?"):
		return model.Use("ssh_shell_write", harness.Object{"shell_id": shell.ID, "input": "Ada\n"})
	}
	return model.Use("ssh_shell_read", harness.Object{"shell_id": shell.ID, "wait_ms": 10_000})
}

func TestSSHFromAChat(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	_, _, chat := r.telegram()
	host := sshd.Start(t, sshd.Options{})
	connector := harness.StartSSH(t, host)
	r.Register(connector)
	r.Admin.Connect("resource.ssh", "ssh_access_token",
		harness.Object{"resource_key": "web1", "principal": "operator", "access_token": harness.SSHToken})
	prompts := 0
	approve := func(parts ...string) {
		t.Helper()
		prompts++
		prompt, _ := chatAwaitPrompt(t, chat, prompts)
		chatWant(t, "the prompt", prompt, append(parts, "Web 1")...)
		chat.Press("Approve")
	}

	const command = "echo ran >> ~/marks; echo out; echo err >&2; exit 3"
	r.on("run the check", chatUse("ssh_exec", harness.Object{"command": command}), chatReport)
	chat.Say("run the check")
	chatAwaitPrompt(t, chat, 1)
	if _, err := os.Stat(filepath.Join(host.Home, "marks")); err == nil {
		t.Fatal("the command ran before its approval")
	}
	approve("ssh_exec", command)
	chatWant(t, "the result", chatAwait(t, chat, "Result:"), `"stdout":"out\n"`, `"stderr":"err\n"`, `"exit_code":3`)
	if marks, _ := os.ReadFile(filepath.Join(host.Home, "marks")); string(marks) != "ran\n" {
		t.Errorf("the command left %q", marks)
	}

	const quiz = `test -t 0 || exit; printf '\033[1mYour name?\033[0m '; read name; echo "Welcome, $name"`
	harness.Must(t, os.WriteFile(filepath.Join(host.Home, "quiz.sh"), []byte(quiz), 0o644))
	r.on("play the quiz", sshPlayQuiz)
	chat.Say("play the quiz")
	approve("ssh_shell_open")
	approve("ssh_shell_write", "quiz.sh")
	// The program waits at its question while the server is killed.
	chatAwaitPrompt(t, chat, prompts+1)
	r.Crash()
	approve("ssh_shell_write", "Ada")
	screen := chatAwait(t, chat, "Screen:")
	if !strings.Contains(screen, "Your name? Ada\nWelcome, Ada") || strings.Contains(screen, "\x1b") {
		t.Errorf("the model saw %q", screen)
	}

	content := chatRandomBytes(1_500_000)
	r.on("put this on the host", chatUseFile("ssh_upload", harness.Object{"path": "~/数据 1.bin"}),
		chatUse("ssh_download", harness.Object{"path": "~/数据 1.bin"}),
		chatUseFile("file_attach", nil), chatSay("There and back"))
	chat.Post(telegramtest.Post{
		Text: "put this on the host, and fetch it back",
		File: &telegramtest.File{Name: "data.bin", Content: content},
	})
	approve("ssh_upload", "data.bin")
	approve("ssh_download")
	back := chatAwaitFile(t, chat, 1)
	onHost, err := os.ReadFile(filepath.Join(host.Home, "数据 1.bin"))
	if err != nil || !bytes.Equal(onHost, content) || !bytes.Equal(back.Content, content) || back.Name != "数据 1.bin" {
		t.Errorf("the host has %d bytes (%v), and the chat %d in %s", len(onHost), err, len(back.Content), back.Name)
	}

	audit, err := os.ReadFile(filepath.Join(connector.Dir, "audit.jsonl"))
	harness.Must(t, err)
	chatWant(t, "the connector's audit log", string(audit), "operator", "web1", "exit 3")
	key, err := os.ReadFile(host.KeyFile)
	harness.Must(t, err)
	r.wantUnseen([]string{harness.SSHToken, host.Addr(), strings.Split(string(key), "\n")[3]})
}
