package openssh

import (
	"container/list"
	"slices"
)

// purpose is what a session is for.
type purpose int

const (
	// forCall is a command or a transfer.
	forCall purpose = iota
	forShell
	// forHelper is the connector's own short work, such as ending a command.
	forHelper
)

// holder is whom a session counts against. Each purpose has a count of its own,
// so that a user's open shells do not keep that user's commands waiting.
type holder struct {
	owner   string
	purpose purpose
}

// maxConns is how large the pool may grow for this holder.
func (h holder) maxConns() int {
	if h.purpose == forHelper {
		return maxConns + helperConns
	}
	return maxConns
}

// line decides who gets a host's next session. The calls of one holder wait in order, and holders take turns.
// A fair.Semaphore cannot do this, because the number of sessions is learned while calls wait.
// Host.mu guards it.
type line struct {
	// held counts the sessions that each holder is using.
	held map[holder]int
	// turns has the holders that wait, the next one first.
	turns   []holder
	waiting map[holder]*list.List
}

func newLine() line {
	return line{held: map[holder]int{}, waiting: map[holder]*list.List{}}
}

// join returns the call's ticket.
func (l *line) join(who holder) *list.Element {
	if l.waiting[who] == nil {
		l.waiting[who] = list.New()
		l.turns = append(l.turns, who)
	}
	return l.waiting[who].PushBack(nil)
}

// leave takes a ticket out of the line. A holder that was served goes to the back.
func (l *line) leave(who holder, ticket *list.Element, served bool) {
	calls := l.waiting[who]
	calls.Remove(ticket)
	if !served && calls.Len() > 0 {
		return
	}
	l.turns = slices.DeleteFunc(l.turns, func(other holder) bool { return other == who })
	if calls.Len() > 0 {
		l.turns = append(l.turns, who)
	} else {
		delete(l.waiting, who)
	}
}

// next returns the first ticket of the first holder that is admitted, or nil.
func (l *line) next(admitted func(holder) bool) *list.Element {
	i := slices.IndexFunc(l.turns, admitted)
	if i < 0 {
		return nil
	}
	return l.waiting[l.turns[i]].Front()
}

// count adds to the sessions that a holder is using.
func (l *line) count(who holder, sessions int) {
	l.held[who] += sessions
	if l.held[who] == 0 {
		delete(l.held, who)
	}
}
