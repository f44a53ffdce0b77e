package core

import (
	"cmp"
	"maps"
	"slices"
)

// Command finds the command in a user's message. Only what a person wrote themselves can be one.
func (m Message) Command() (Command, bool) {
	if m.Origin == OriginAgent || m.Indirect {
		return Command{}, false
	}
	return ParseCommand(m.Text)
}

// IsQuestion reports whether a message waits for a turn of its own. Commands such as /stop do not: they act at once.
func (m Message) IsQuestion() bool {
	if m.Role != FromUser {
		return false
	}
	command, isCommand := m.Command()
	if !isCommand {
		return true
	}
	return !m.Stranger && (command.Verb == CommandNew || command.Verb == CommandTool)
}

// Thread is part of a session in the order for reading, in which an answer stands under its question.
type Thread struct {
	Messages []Message
	// Waiting holds the questions that stand behind a turn which has more to come.
	Waiting []Message
}

// NewThread orders messages that come in the order of arrival. A question that had to wait moves down, to the end
// of the turns before its own. Unfinished is the earliest turn that goes on after the messages, or 0.
func NewThread(messages []Message, unfinished int64) Thread {
	endOfEarlierTurns := endsOfEarlierTurns(messages)
	var thread Thread
	// A message has the place 2*Seq, which leaves an odd place behind each for the questions that follow it.
	places := map[int64]int64{}
	for _, m := range messages {
		places[m.Seq] = 2 * m.Seq
		if m.IsQuestion() {
			if unfinished > 0 && m.Seq > unfinished {
				thread.Waiting = append(thread.Waiting, m)
				continue
			}
			places[m.Seq] = max(2*m.Seq, 2*endOfEarlierTurns[m.Turn]+1)
		}
		thread.Messages = append(thread.Messages, m)
	}
	slices.SortStableFunc(thread.Messages, func(a, b Message) int { return cmp.Compare(places[a.Seq], places[b.Seq]) })
	return thread
}

// endsOfEarlierTurns gives, for each turn, the Seq of the last message that belongs to any turn before it.
// A question's Seq is also the number of its turn.
func endsOfEarlierTurns(messages []Message) map[int64]int64 {
	lastOfTurn := map[int64]int64{}
	for _, m := range messages {
		lastOfTurn[m.Turn] = m.Seq
	}
	ends := map[int64]int64{}
	var end int64
	for _, turn := range slices.Sorted(maps.Keys(lastOfTurn)) {
		ends[turn] = end
		end = max(end, lastOfTurn[turn])
	}
	return ends
}
