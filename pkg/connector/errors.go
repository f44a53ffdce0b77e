package connector

import (
	"errors"
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/texts"
	"go.uber.org/zap"
)

// failed makes an error for the host from a text of the kit.
func failed(code protocol.Code, text locale.Code, args ...any) *protocol.Error {
	return &protocol.Error{Code: code, Message: texts.English(text, args...)}
}

// busy is failed for a request that did nothing, and may be sent again.
func busy(text locale.Code, args ...any) *protocol.Error {
	return protocol.Busyf("%s", texts.English(text, args...))
}

// safe returns the half of an error that users may see, and logs an unexpected one.
func (s *Server) safe(err error, what string) *protocol.Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*protocol.Error](err); ok {
		return e
	}
	s.log.Error("unexpected failure", zap.String("in", what), zap.String("reason", secret.Reason(err)))
	return failed(protocol.CodeToolFailed, "invoke.failed_inside", what)
}

var errPanic = errors.New("panic")

// guarded turns a panic of the service's code into an error.
// The panic's value may hold anything, so only its type is logged.
func (s *Server) guarded(run func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			s.log.Error("panic", zap.String("type", fmt.Sprintf("%T", v)), zap.Stack("stack"))
			err = errPanic
		}
	}()
	return run()
}
