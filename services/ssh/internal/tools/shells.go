package tools

import (
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

const (
	maxShellsPerLogin = 32
	// maxShellsPerTarget leaves a quarter of a host's channels to commands and files.
	maxShellsPerTarget = 96
	// reservedShells of those go only to logins that have no shell.
	reservedShells = 16
)

// shell is a terminal that belongs to one login, and not to the link that opened it.
type shell struct {
	id       string
	owner    tool.Binding
	opened   time.Time
	terminal driver.Terminal
	text     *core.Transcript
	output   *output
	keyboard keyboard
	// gone is closed when the shell is taken out of the Set.
	gone chan struct{}

	// These are guarded by Set.mu. A shell is idle while no call uses it.
	calls    int
	lastUsed time.Time
}

// ended reports whether no more output will come.
func (sh *shell) ended() bool {
	return isClosed(sh.gone) || (isClosed(sh.terminal.Exited()) && isClosed(sh.terminal.Drained()))
}

func (s *Set) shellsWhere(match func(owner tool.Binding) bool) (found []*shell) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sh := range s.shells {
		if match(sh.owner) {
			found = append(found, sh)
		}
	}
	slices.SortFunc(found, func(a, b *shell) int { return a.opened.Compare(b.opened) })
	return found
}

// checkRoom says why a login may not have another shell, or returns nil.
func (s *Set) checkRoom(b tool.Binding) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checkRoomLocked(b)
}

func (s *Set) checkRoomLocked(b tool.Binding) error {
	var ofLogin, ofTarget int
	for _, sh := range s.shells {
		if sh.ended() || sh.owner.Resource != b.Resource {
			continue
		}
		ofTarget++
		if sh.owner.ID == b.ID {
			ofLogin++
		}
	}
	switch {
	case ofLogin >= maxShellsPerLogin:
		return core.Failure(protocol.CodeToolFailed, "shells.login_full", maxShellsPerLogin)
	case ofTarget >= maxShellsPerTarget:
		return core.Failure(protocol.CodeToolFailed, "shells.host_full", maxShellsPerTarget)
	case ofLogin > 0 && ofTarget >= maxShellsPerTarget-reservedShells:
		return core.Failure(protocol.CodeToolFailed, "shells.reserved", reservedShells)
	}
	return nil
}

// add keeps a shell, if need be in the place of one that has ended.
func (s *Set) add(sh *shell) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkRoomLocked(sh.owner); err != nil {
		return err
	}
	var kept int
	var ended []*shell
	for _, other := range s.shells {
		if other.owner.ID != sh.owner.ID {
			continue
		}
		kept++
		if other.ended() {
			ended = append(ended, other)
		}
	}
	if kept >= maxShellsPerLogin {
		s.forget(slices.MinFunc(ended, func(a, b *shell) int { return a.lastUsed.Compare(b.lastUsed) }))
	}
	sh.lastUsed = time.Now()
	s.shells[sh.id] = sh
	return nil
}

// forget needs s.mu.
func (s *Set) forget(sh *shell) {
	delete(s.shells, sh.id)
	close(sh.gone)
	sh.terminal.Close()
}

// use finds one of the caller's shells, and keeps it from being idle until done is called.
func (s *Set) use(call *tool.Call, id string) (sh *shell, done func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sh = s.shells[id]
	switch {
	case sh == nil || sh.owner.ChannelID != call.Binding.ChannelID:
		return nil, nil, core.Failure(protocol.CodeInvalidArguments, "shell.unknown")
	case sh.owner.ID != call.Binding.ID:
		return nil, nil, invalid("this shell is on %q; give that as resource_key", sh.owner.Resource)
	}
	sh.calls++
	return sh, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		sh.calls--
		sh.lastUsed = time.Now()
	}, nil
}

// CloseShells hangs up the shells of the logins that match, and audits that with the reason as its outcome.
func (s *Set) CloseShells(reason string, match func(owner tool.Binding) bool) {
	s.closeWhere(reason, func(sh *shell) bool { return match(sh.owner) })
}

// CloseIdleShells hangs up the shells that no call has used for too long. Output is no use.
func (s *Set) CloseIdleShells() {
	limit := s.targets.Limits().ShellIdle
	s.closeWhere("idle", func(sh *shell) bool { return sh.calls == 0 && time.Since(sh.lastUsed) > limit })
}

func (s *Set) closeWhere(reason string, match func(*shell) bool) {
	var records []core.Record
	s.mu.Lock()
	for _, sh := range s.shells {
		if match(sh) {
			s.forget(sh)
			r := NewRecord(sh.owner, "ssh_shell_close")
			r.ShellID = sh.id
			r.Outcome = reason
			records = append(records, r)
		}
	}
	s.mu.Unlock()
	for _, r := range records {
		_ = s.audit(r) // a shell closes even if that cannot be recorded
	}
}
