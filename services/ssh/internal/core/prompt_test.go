package core

import (
	"testing"

	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shelltext"
)

func TestWordingTellsBehindAnotherTerminal(t *testing.T) {
	for output, want := range map[string]bool{
		"bo@db's password: ":                         true,
		"Enter passphrase for key '/k/id_rsa': ":     true,
		"[sudo] bo 的密码：":                             true,
		"Retype new password:":                       true,
		"Verification code: ":                        true,
		"Enter your password ":                       true,
		"Enter the password:\r\n":                    true,
		"Sorry, try again.\r\nPassword: ":            true,
		"password: \r\nbo@db:~$ ":                    false,
		"passwd: password updated successfully\r\n":  false,
		"Change the root password? [Y/n]: ":          false,
		"New password? (Press y|Y for Yes) : ":       false,
		"\x1b[?2004hPassword: ":                      false,
		"Are you sure you want to continue (yes/no)": false,
	} {
		transcript := NewTranscript(1 << 10)
		_, _ = transcript.Write([]byte("$ "))
		transcript.Enter()
		_, _ = transcript.Write([]byte("ssh db\r\n" + output))
		if got := transcript.Prompt().AsksPassword(ModeRaw, "ssh db\n", false); got != want {
			t.Errorf("%q gave %t", output, got)
		}
	}
}

func TestAnswers(t *testing.T) {
	const x = "[hidden secret]"
	for input, want := range map[string]string{
		"old\nnew\nnew\n": x + "\n" + x + "\n" + x + "\n",
		"pw\nls\nid\n":    x + "\nls\nid\n",
		"pw":              x,
		"p\x03rm x\n":     x + "\x03rm x\n",
		"\nls\n":          "\nls\n",
	} {
		if got := shelltext.Hide(input, Prompt{Text: "Current password: "}.Answers(input)); got != want {
			t.Errorf("%q gave %q", input, got)
		}
	}
}
