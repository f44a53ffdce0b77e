package protocol

import (
	"errors"
	"fmt"
)

// Code names a kind of failure.
type Code string

// The codes of protocol 4.3.
const (
	CodeInvalidPacket       Code = "invalid_packet"
	CodeHelloRequired       Code = "hello_required"
	CodeCardIDMismatch      Code = "connector_card_id_mismatch"
	CodeConnectorIDMismatch Code = "connector_id_mismatch"
	CodeChannelNotOpen      Code = "channel_not_open"
	CodeChannelIDRequired   Code = "connector_channel_id_required"
	CodeChannelUnavailable  Code = "connector_channel_unavailable"
	CodeConnectionNotFound  Code = "connection_not_found"
	CodeNotAuthenticated    Code = "connection_not_authenticated"
	CodeAuthSessionNotFound Code = "auth_session_not_found"
	CodeToolFailed          Code = "tool_invoke_failed"
	CodeUnsupportedPacket   Code = "unsupported_packet"
	CodeVersionUnsupported  Code = "protocol_version_unsupported"
	CodeInvalidArguments    Code = "invalid_arguments"
	CodeToolNotFound        Code = "tool_not_found"
	CodeResourceNotFound    Code = "resource_not_found"
	CodeCallConflict        Code = "tool_call_conflict"
	CodeOutcomeUnknown      Code = "outcome_unknown"
	CodeTimeout             Code = "timeout"
	CodeBusy                Code = "busy"
	CodeHostKeyChanged      Code = "host_key_changed"
	CodeContextExpired      Code = "context_expired"
	CodeCanceled            Code = "canceled"
	CodeTargetChanged       Code = "target_changed"
)

// Error is a failure as it crosses the wire. Users and models read Message,
// so it never holds a secret or a target's address.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message,omitempty"`
	// Retryable promises that nothing happened, so the request may be sent again.
	Retryable bool `json:"retryable,omitempty"`
}

func (e *Error) Error() string {
	if e.Message == "" {
		return string(e.Code)
	}
	return e.Message
}

// Errorf makes an Error that is not retryable.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Busyf makes a retryable Error: nothing was done.
func Busyf(format string, args ...any) *Error {
	return &Error{Code: CodeBusy, Message: fmt.Sprintf(format, args...), Retryable: true}
}

// CodeOf returns the code of the Error in err's chain, or "".
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}
