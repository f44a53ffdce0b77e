package core

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shelltext"
)

// Mode is how a terminal takes input.
type Mode int

const (
	// ModeUnknown is for a host that does not tell.
	ModeUnknown Mode = iota
	// ModeEcho reads lines, and shows them.
	ModeEcho
	// ModeNoEcho reads lines, and does not show them. It is how programs ask for a password.
	ModeNoEcho
	// ModeRaw passes each key on: to a line editor, or to another terminal, as under ssh, sudo or tmux.
	ModeRaw
)

// Prompt is what a terminal has shown since Enter was last pressed.
type Prompt struct {
	// Text is the last line that is not blank, and At its cursor.
	Text string
	At   int
	// Open says that no line break follows Text.
	Open bool
	// Editor says that a line editor, such as a shell's, is reading. Those never ask for passwords.
	Editor bool
	// FullScreen says that a program such as vim or tmux has the whole terminal.
	FullScreen bool
}

var (
	passwordWords = regexp.MustCompile(`(?i)(pass ?(word|phrase|code)|\bpin\b|verification code|one-time|\botp\b|` +
		`\btoken\b|\bsecret\b|密码|密碼|口令|密语|验证码|パスワード|パスフレーズ|암호|비밀번호|passwort|kennwort|` +
		`mot de passe|contraseña|senha|пароль).{0,200}[:：]\s*$`)
	// bareQuestion is a prompt without a colon.
	bareQuestion    = regexp.MustCompile(`(?i)(^| )pass(word|phrase)[? ]*$|密码[?？ ]*$`)
	yesOrNo         = regexp.MustCompile(`(?i)\b(y|yes) ?[/|] ?(n|no)\b|\bfor yes\b|是否`)
	shellPrompt     = regexp.MustCompile(`[$#%] $`)
	silentRead      = regexp.MustCompile(`\bread( +-\w+)* +-\w*s`)
	currentPassword = regexp.MustCompile(`(?i)\b(current|old)\b|当前|目前|旧`)
)

// AsksPassword reports whether the next line that is typed answers a question for a password.
// Entered is the last line that was typed, and typing says that another has been begun.
func (p Prompt) AsksPassword(mode Mode, entered string, typing bool) bool {
	worded := passwordWords.MatchString(p.Text) || (p.Open && bareQuestion.MatchString(p.Text))
	atShell := p.Open && shellPrompt.MatchString(p.Text)
	switch {
	case p.Editor, typing:
		return false
	case worded && !yesOrNo.MatchString(p.Text):
		return true
	case mode == ModeNoEcho:
		return !atShell
	case mode == ModeEcho:
		return false
	}
	return !atShell && !p.FullScreen && silentRead.MatchString(entered)
}

// Answers returns the lines at the start of input that are passwords. The first answers the prompt.
// More are taken only where a password is given twice, as passwd wants a new one.
func (p Prompt) Answers(input string) []shelltext.Span {
	const most = 3
	var spans []shelltext.Span
	var lines []string
	for start := 0; len(lines) < most; {
		length := strings.IndexFunc(input[start:], endsAnswer)
		if length < 0 {
			length = len(input) - start
		}
		if length == 0 {
			break
		}
		end := start + length
		spans = append(spans, shelltext.Span{From: start, To: end})
		lines = append(lines, input[start:end])
		if end == len(input) || (input[end] != '\n' && input[end] != '\r') {
			break
		}
		start = end + 1
	}
	switch {
	case len(lines) == most && lines[1] == lines[2] && currentPassword.MatchString(p.Text):
		return spans
	case len(lines) > 1 && lines[0] == lines[1]:
		return spans[:2]
	}
	return spans[:min(len(spans), 1)]
}

// endsAnswer is true of Enter, and of keys such as Ctrl-C, after which a shell reads the rest.
func endsAnswer(r rune) bool {
	const editingKeys = "\t\b\x7f\x15"
	return unicode.IsControl(r) && !strings.ContainsRune(editingKeys, r)
}
