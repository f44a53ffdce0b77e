package openssh

import (
	"strconv"
	"strings"
)

// listProcesses prints Linux's table, which needs no ps, or else the columns of ps.
const listProcesses = `if [ -r /proc/self/stat ]; then printf '%s\n' /proc/[0-9]*/stat | { xargs cat; [ $? != 127 ]; } || cat /proc/[0-9]*/stat; else ps -A -o pid= -o ppid= -o pgid= -o tpgid= -o stat= | sed 's/^/ps /'; fi`

type processInfo struct {
	pid, parent, group, session int
	// name is empty without /proc.
	name string
	// foreground is the group that has the process's terminal.
	foreground int
	// born tells a process from a later one with the same id. It is empty without /proc.
	born string
}

// parseProcesses reads the output of listProcesses, and leaves out zombies.
func parseProcesses(output string) (table []processInfo) {
	for line := range strings.Lines(output) {
		var p processInfo
		var state string
		var words []string
		var into []*int
		// A process's name stands in brackets, and may hold brackets and spaces itself.
		if end := strings.LastIndexByte(line, ')'); end >= 0 {
			pid, name, _ := strings.Cut(line[:end], " (")
			f := strings.Fields(line[end+1:])
			if len(f) < 20 {
				continue
			}
			state, p.name, p.born = f[0], name, f[19]
			words, into = []string{pid, f[1], f[2], f[3], f[5]}, []*int{&p.pid, &p.parent, &p.group, &p.session, &p.foreground}
		} else if f := strings.Fields(line); len(f) == 6 && f[0] == "ps" {
			state = f[5]
			words, into = f[1:5], []*int{&p.pid, &p.parent, &p.group, &p.foreground}
		}
		for i, word := range words {
			var err error
			if *into[i], err = strconv.Atoi(word); err != nil {
				state = ""
			}
		}
		if state != "" && state[0] != 'Z' && state[0] != 'X' && p.pid > 1 {
			table = append(table, p)
		}
	}
	return table
}

// family follows what a command has started. It remembers its members, because
// one that has left the session is no longer linked to it once its parent is dead.
type family struct {
	// leader is 0 for a family that has only the members that it is given.
	leader  int
	members map[int]string
}

// update returns the living members: the leader's session and group, and their descendants.
func (f *family) update(table []processInfo) (living []processInfo) {
	now := map[int]string{}
	for grown := true; grown; {
		grown = false
		for _, p := range table {
			_, counted := now[p.pid]
			_, child := now[p.parent]
			born, known := f.members[p.pid]
			led := f.leader != 0 && (p.pid == f.leader || p.session == f.leader || p.group == f.leader)
			if !counted && (child || (known && born == p.born) || led) {
				now[p.pid], living, grown = p.born, append(living, p), true
			}
		}
	}
	f.members = now
	return living
}
