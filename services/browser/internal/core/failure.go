package core

import (
	"embed"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

//go:embed texts
var textFiles embed.FS

// Texts is the connector's catalog. The extension has its own texts, in the form that Chrome asks for.
var Texts = locale.New(textFiles)

// failure is an error that users and models may read. It has a code of the protocol, which tells a host what kind
// of failure it is, and a code of the catalog, which names its reason.
type failure struct {
	wire   *protocol.Error
	reason error
}

func (f *failure) Error() string   { return f.wire.Message }
func (f *failure) Unwrap() []error { return []error{f.wire, f.reason} }

// FailAs makes an error of some kind, whose reason is in Texts.
func FailAs(kind protocol.Code, reason locale.Code, args ...any) error {
	text := Texts.Error(reason, args...)
	wire := &protocol.Error{Code: kind, Message: text.Error(), Retryable: kind == protocol.CodeBusy}
	return &failure{wire: wire, reason: text}
}

// Fail makes the error of a tool that could not do its work.
func Fail(reason locale.Code, args ...any) error {
	return FailAs(protocol.CodeToolFailed, reason, args...)
}

// Invalid makes the error of a call with wrong arguments.
func Invalid(reason locale.Code, args ...any) error {
	return FailAs(protocol.CodeInvalidArguments, reason, args...)
}

// Busy makes the error of a call that has done nothing, and may be sent again.
func Busy(reason locale.Code, args ...any) error {
	return FailAs(protocol.CodeBusy, reason, args...)
}
