package tools

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

// describeTime bounds each question that a description puts to the host.
const describeTime = time.Minute

// askHost learns something from the call's host, and changes nothing there.
func (s *Set) askHost(ctx context.Context, call *tool.Call, ask func(context.Context, driver.Host) error) error {
	host, err := s.targets.Host(call.Binding)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, describeTime)
	defer cancel()
	return unchanged(ask(ctx, host), "preview.too_slow")
}

// tryHost is askHost for a check that a brief description leaves out.
func (s *Set) tryHost(ctx context.Context, call *tool.Call, try func(context.Context, driver.Host) error) error {
	if call.Context.Brief {
		_, err := s.targets.Host(call.Binding)
		return err
	}
	return s.askHost(ctx, call, try)
}

// tryFile is tryHost for a look at a file, which is audited as a download is.
// It leaves alone an account that may have a forced command.
func (s *Set) tryFile(
	ctx context.Context, call *tool.Call, path string, try func(context.Context, driver.Host) error,
) error {
	return s.tryHost(ctx, call, func(ctx context.Context, host driver.Host) error {
		mayLook, err := host.MayLook(ctx, owner(call.Binding))
		if err != nil || !mayLook {
			return err
		}
		r := NewRecord(call.Binding, "preview")
		r.Path = path
		return s.audited(call, &r, func() error { return unchanged(try(ctx, host), "preview.too_slow") })
	})
}

func (s *Set) describeDownload(ctx context.Context, call *tool.Call, in downloadArgs) (protocol.Description, error) {
	remote, err := filePath(in.Path)
	if err != nil {
		return protocol.Description{}, err
	}
	return protocol.Description{}, s.tryFile(ctx, call, remote, func(ctx context.Context, host driver.Host) error {
		return host.CheckDownload(ctx, owner(call.Binding), remote, s.maxFileBytes)
	})
}

func (s *Set) describeOpen(ctx context.Context, call *tool.Call, _ openArgs) (protocol.Description, error) {
	if err := s.checkRoom(call.Binding); err != nil {
		return protocol.Description{}, err
	}
	return protocol.Description{}, s.tryHost(ctx, call, func(ctx context.Context, host driver.Host) error {
		return host.CheckTerminal(ctx, owner(call.Binding))
	})
}

func (s *Set) describeSignal(ctx context.Context, call *tool.Call, in signalArgs) (protocol.Description, error) {
	name, err := signalName(in.Signal)
	if err != nil {
		return protocol.Description{}, err
	}
	host, err := s.targets.Host(call.Binding)
	if err != nil {
		return protocol.Description{}, err
	}
	if _, hasKey := driver.SignalKeys[name]; host.Raw() && !hasKey {
		return protocol.Description{}, core.Failure(protocol.CodeToolFailed, "shell.only_key_signals")
	}
	return protocol.Description{}, s.checkRunning(ctx, call, in.ID)
}

func (s *Set) describeResize(ctx context.Context, call *tool.Call, in resizeArgs) (protocol.Description, error) {
	return protocol.Description{}, s.checkRunning(ctx, call, in.ID)
}

func (s *Set) checkRunning(ctx context.Context, call *tool.Call, id string) error {
	return s.act(ctx, call, id, func(context.Context, *shell) error { return nil })
}

func (s *Set) describeRead(_ context.Context, call *tool.Call, in readArgs) (protocol.Description, error) {
	sh, done, err := s.use(call, in.ID)
	if err != nil {
		return protocol.Description{}, err
	}
	defer done()
	_, err = sh.cursor(in.Cursor)
	return protocol.Description{}, err
}

func (s *Set) describeClose(ctx context.Context, call *tool.Call, in shellRef) (protocol.Description, error) {
	return s.describeRead(ctx, call, readArgs{shellRef: in})
}
