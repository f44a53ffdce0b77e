package openssh

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

// Raw implements driver.Host.
func (h *Host) Raw() bool { return h.endpoint.Raw }

// ask returns what a script prints in a helper, or nothing unless the account is known to run one.
func (h *Host) ask(ctx context.Context, owner, script string) (string, error) {
	if h.conduct().Commands != driver.Obeyed {
		return "", nil
	}
	who := holder{owner: owner, purpose: forHelper}
	sh, err := h.startHelper(ctx, func() (*channel, error) { return h.open(ctx, who) })
	silent := errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil // as a forced command may be
	if silent || errors.Is(err, errNoHelper) || errors.Is(err, errRefused) {
		return "", nil
	}
	if err != nil {
		return "", harmless(ctx, err, "")
	}
	defer sh.Close()
	out, err := sh.run(ctx, script)
	return out, harmless(ctx, err, "")
}

// Shell implements driver.Host. Calls that come together ask the host only once.
func (h *Host) Shell(ctx context.Context, owner string) (string, error) {
	select {
	case h.askingShell <- struct{}{}:
	case <-ctx.Done():
		return "", ctx.Err()
	}
	defer func() { <-h.askingShell }()
	if known := h.shell.Load(); known != nil {
		return *known, nil
	}
	if !h.endpoint.Raw && h.conduct().Commands == driver.Untried {
		return "", driver.ErrUntried
	}
	shell, err := h.ask(ctx, owner, `echo "$SHELL"`)
	if err != nil || shell == "" {
		return "", err
	}
	h.shell.Store(&shell)
	return shell, nil
}

// RejectsSyntax implements driver.Host. With -n a shell only reads, though zsh may then fail for other reasons too.
func (h *Host) RejectsSyntax(ctx context.Context, owner, command string) (bool, error) {
	script := fmt.Sprintf(`printf '%%s\n' %s | "$SHELL" -n 2>&1 || echo xagent-rejected`, quote(command))
	out, err := h.ask(ctx, owner, script)
	if !strings.HasSuffix(out, "xagent-rejected") {
		return false, err
	}
	for _, sign := range []string{"syntax error", "parse error", "unmatched", "no closing", "expected"} {
		if strings.Contains(strings.ToLower(out), sign) {
			return true, nil
		}
	}
	return false, nil
}
