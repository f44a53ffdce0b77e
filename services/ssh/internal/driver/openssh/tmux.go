package openssh

import (
	"slices"
	"strconv"
)

// firstPaneTicks is how soon after its own start a tmux server opens a pane, in hundredths of a second.
const firstPaneTicks = 300

// firstPanes has, for each tmux server, the pane that it was started for, or 0 if that has ended.
//
// All who use an account share its tmux server, and every pane inherits the mark of the login that started
// the server. Only the first pane is surely that login's.
type firstPanes map[int]int

// withoutShared leaves out each tmux server, and all that runs in its later panes.
func (first firstPanes) withoutShared(table []processInfo) []processInfo {
	shared := map[int]bool{}
	for _, server := range table {
		if server.name != "tmux: server" {
			continue
		}
		shared[server.pid] = true
		if _, seen := first[server.pid]; !seen {
			first[server.pid] = firstPane(server, table)
		}
		for _, pane := range table {
			if pane.parent != server.pid || pane.pid == first[server.pid] {
				continue
			}
			jobs := family{leader: pane.pid}
			for _, job := range jobs.update(table) {
				shared[job.pid] = true
			}
		}
	}
	return slices.DeleteFunc(table, func(p processInfo) bool { return shared[p.pid] })
}

func firstPane(server processInfo, table []processInfo) (pid int) {
	before := ticks(server) + firstPaneTicks
	for _, p := range table {
		if p.parent == server.pid && ticks(p) < before {
			pid = p.pid
			before = ticks(p)
		}
	}
	return pid
}

func ticks(p processInfo) int64 {
	born, _ := strconv.ParseInt(p.born, 10, 64) // Linux writes a number
	return born
}
