package openssh

import (
	"strconv"
	"strings"
)

// listProcesses prints Linux's table, which needs no ps, or else the columns of ps.
const listProcesses = `if [ -r /proc/self/stat ]; then
printf '%s\n' /proc/[0-9]*/stat | { xargs cat; [ $? != 127 ]; } || cat /proc/[0-9]*/stat
else
ps -A -o pid= -o ppid= -o pgid= -o tpgid= -o stat= | sed 's/^/ps /'
fi`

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
		parse := parsePSLine
		if strings.Contains(line, ")") {
			parse = parseStatLine
		}
		p, state := parse(line)
		if state != "" && state[0] != 'Z' && state[0] != 'X' && p.pid > 1 {
			table = append(table, p)
		}
	}
	return table
}

// parseStatLine reads a line of /proc/PID/stat. The state is empty if the line is malformed.
func parseStatLine(line string) (p processInfo, state string) {
	// A process's name stands in brackets, and may hold brackets and spaces itself.
	end := strings.LastIndexByte(line, ')')
	pid, name, _ := strings.Cut(line[:end], " (")
	fields := strings.Fields(line[end+1:])
	if len(fields) < 20 {
		return p, ""
	}
	p.name = name
	p.born = fields[19]
	numbers := []string{pid, fields[1], fields[2], fields[3], fields[5]}
	if !readNumbers(numbers, &p.pid, &p.parent, &p.group, &p.session, &p.foreground) {
		return p, ""
	}
	return p, fields[0]
}

// parsePSLine is parseStatLine for the columns of ps.
func parsePSLine(line string) (p processInfo, state string) {
	fields := strings.Fields(line)
	if len(fields) != 6 || fields[0] != "ps" {
		return p, ""
	}
	if !readNumbers(fields[1:5], &p.pid, &p.parent, &p.group, &p.foreground) {
		return p, ""
	}
	return p, fields[5]
}

func readNumbers(words []string, into ...*int) (ok bool) {
	for i, word := range words {
		n, err := strconv.Atoi(word)
		if err != nil {
			return false
		}
		*into[i] = n
	}
	return true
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
				now[p.pid] = p.born
				living = append(living, p)
				grown = true
			}
		}
	}
	f.members = now
	return living
}
