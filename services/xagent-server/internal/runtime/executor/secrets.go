package executor

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

// MayHoldSecrets reports whether a tool's arguments must be withheld until its connector has described the call.
// Those of an unknown tool are, since it may be a misspelling of one that takes a password.
func MayHoldSecrets(t fleet.Tool) bool { return t.ID == "" || t.Describable }

// hideSecrets seals the arguments of a call whose description marks secrets, and keeps the copy that may be shown.
func hideSecrets(w *work, description protocol.Description) error {
	shown := jsontext.Value(description.Arguments)
	if len(shown) == 0 || string(shown) == "null" {
		w.described = true
		return nil
	}
	if err := shown.Compact(); err != nil || shown.Kind() != '{' {
		return core.WireError(protocol.CodeToolFailed, "call.description_unreadable")
	}
	hidden := json.RawMessage(shown)
	secrets := redact.Between(w.RealArguments(), hidden, description.Spellings...)
	if len(secrets) > 0 || redact.HasPlaceholder(hidden) {
		w.Sealed = &core.Sealed{Arguments: w.RealArguments(), Secrets: secrets}
		w.Arguments = hidden
	}
	w.described = true
	return nil
}

// withholdUndescribed keeps only the plain arguments of a call that could not be described.
// The others are also taken out of its error, which may quote them.
func withholdUndescribed(w *work) {
	if w.described || !MayHoldSecrets(w.tool) {
		return
	}
	kept := redact.Withhold(w.Arguments, w.tool.PlainArguments)
	w.ErrorMessage = redact.Between(w.Arguments, kept).Text(w.ErrorMessage)
	w.Sealed = &core.Sealed{Arguments: w.Arguments}
	w.Arguments = kept
}
