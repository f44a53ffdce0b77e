package openssh

import (
	"container/list"
	"testing"
)

func TestHoldersTakeTurns(t *testing.T) {
	l := newLine()
	holders := map[*list.Element]holder{}
	for _, owner := range "xaaaabbc" {
		who := holder{owner: string(owner)}
		holders[l.join(who)] = who
	}
	// The first in line has its share, and holds up nobody.
	admitted := func(who holder) bool { return who.owner != "x" }
	var order string
	for ticket := l.next(admitted); ticket != nil; ticket = l.next(admitted) {
		order += holders[ticket].owner
		l.leave(holders[ticket], ticket, true)
	}
	if want := "abcabaa"; order != want {
		t.Errorf("the calls were served in the order %s, want %s", order, want)
	}
}

func TestANewConnectionDoesNotOpenTheReserve(t *testing.T) {
	busy := holder{owner: "busy"}
	h := &Host{line: newLine()}
	// The host allows 2 sessions on a connection, so 4 of 32 are in reserve.
	for range 14 {
		if !h.admits(busy) {
			t.Fatalf("a holder was refused with only %d sessions in use", h.line.held[busy])
		}
		h.conns = append(h.conns, &conn{held: 2, open: 2, limit: 2})
		h.line.count(busy, 2)
	}
	h.conns = append(h.conns, &conn{limit: channelsPerConn})
	if h.admits(busy) {
		t.Error("a busy holder was admitted to the reserve")
	}
	if !h.admits(holder{owner: "quiet"}) {
		t.Error("a holder without a session was refused")
	}
}
