package core

import (
	"regexp"
	"strings"
	"unicode"
)

// Verbs of a Command.
const (
	CommandNew     = "new"
	CommandStop    = "stop"
	CommandStatus  = "status"
	CommandHelp    = "help"
	CommandTool    = "tool"
	CommandApprove = "approve"
	CommandReject  = "reject"
	// CommandUnclear names an approval without a plain yes or no.
	CommandUnclear = "unclear"
)

// Command is a message that the server handles itself, and never gives to the model.
type Command struct {
	Verb string
	// Target is the approval's or the tool's id.
	Target string
	// Arguments is the rest of a /tool command, as it was typed.
	Arguments string
	// ForSession is "approve session": allow the same tool and resource from now on.
	ForSession bool
}

var decision = regexp.MustCompile(`(?is)^[@＠]\s*[{｛]\s*approval\s*[:：]\s*([\w-]+)\s*[}｝](.*)$`)

// ParseCommand reads text as people type it on a phone: in any letter case, with full-width
// punctuation, stray spaces or the backticks that it was copied with. Other text is not a command.
func ParseCommand(text string) (Command, bool) {
	text = Trim(text)
	if m := decision.FindStringSubmatch(Trim(strings.Trim(text, "`"))); m != nil {
		c := Command{Verb: CommandUnclear, Target: strings.ToLower(m[1])}
		switch strings.Join(strings.Fields(strings.ToLower(strings.TrimRight(m[2], ".!。！`"))), "") {
		case "approve", "同意":
			c.Verb = CommandApprove
		case "approvesession", "本会话同意":
			c.Verb, c.ForSession = CommandApprove, true
		case "reject", "不同意":
			c.Verb = CommandReject
		}
		return c, true
	}
	rest, ok := strings.CutPrefix(text, "/")
	if !ok {
		if rest, ok = strings.CutPrefix(text, "／"); !ok {
			return Command{}, false
		}
	}
	verb, rest := firstWord(rest)
	switch verb = strings.ToLower(verb); verb {
	case CommandNew, CommandStop, CommandStatus, CommandHelp:
		return Command{Verb: verb}, true
	case "start": // what Telegram sends when a chat is opened
		return Command{Verb: CommandHelp}, true
	case CommandTool:
		id, arguments := firstWord(rest)
		return Command{Verb: verb, Target: id, Arguments: arguments}, true
	}
	return Command{}, false
}

func firstWord(s string) (word, rest string) {
	i := strings.IndexFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '{' })
	if i < 0 {
		return s, ""
	}
	return s[:i], strings.TrimSpace(s[i:])
}

// DecisionText is what a person sends to decide an approval.
func DecisionText(approvalID ApprovalID, word string) string {
	return "@{approval:" + string(approvalID) + "} " + word
}
