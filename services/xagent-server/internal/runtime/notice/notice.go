// Package notice puts together the longer things that the server itself says in a session or a chat, as Markdown
// in the user's language. Their words are in package texts.
package notice

import (
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// maxSignalBytes bounds the name of a signal, which comes from a connector.
const maxSignalBytes = 40

// Setback says what went wrong in a call whose status is ok, or nothing if all went well.
func Setback(language string, s core.Setback) string {
	switch {
	case s.TimedOut:
		return texts.In(language, "outcome.command_timed_out")
	case s.Signal != "":
		return texts.In(language, "outcome.command_killed", Code(core.Clip(s.Signal, maxSignalBytes)))
	case s.ExitCode != 0:
		return texts.In(language, "outcome.command_failed", s.ExitCode)
	case s.MissingFile:
		return texts.In(language, "outcome.file_missing")
	}
	return ""
}

// causes explain the error codes of a call.
var causes = map[protocol.Code]locale.Code{
	core.CodeDenied:               "outcome.denied",
	core.CodeRejected:             "outcome.rejected",
	core.CodeApprovalExpired:      "outcome.approval_expired",
	protocol.CodeInvalidArguments: "outcome.invalid_arguments",
	protocol.CodeToolNotFound:     "outcome.tool_not_found",
	protocol.CodeResourceNotFound: "outcome.resource_not_found",
	protocol.CodeNotAuthenticated: "outcome.not_authenticated",
	protocol.CodeTargetChanged:    "outcome.target_changed",
	protocol.CodeTimeout:          "outcome.timeout",
	protocol.CodeCanceled:         "outcome.canceled",
	protocol.CodeBusy:             "outcome.busy",
}

// CallFailed says that a call did not succeed, and why. The reason may be a target's own English, so a reader of
// Chinese is also told what the error's code means.
func CallFailed(language, toolID, errorCode, reason string) string {
	why := Code(reason)
	cause, known := causes[protocol.Code(errorCode)]
	if known && language == core.Chinese {
		why = texts.In(language, cause) + why
	}
	return texts.In(language, "outcome.failed", Code(toolID), why)
}

// KeyRefused stands in the place of the health of a connector that refuses the server's key.
const KeyRefused = "key refused"

// states has the health of connectors and the statuses of connections.
var states = map[string]locale.Code{
	"online":         "status.online",
	"degraded":       "status.degraded",
	"offline":        "status.offline",
	KeyRefused:       "status.key_refused",
	"connected":      "status.connected",
	"created":        "status.created",
	"authenticating": "status.authenticating",
	"expired":        "status.expired",
	"revoked":        "status.revoked",
	"error":          "status.error",
}

// State translates a connector's health or a connection's status. One that is not known stays as it is.
func State(language, state string) string {
	if code, known := states[state]; known {
		return texts.In(language, code)
	}
	return state
}
