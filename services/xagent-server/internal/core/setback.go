package core

import (
	"encoding/json"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// Setback is what went wrong in a call whose status is ok: the tool did its part, and what it ran failed.
// Its zero value means that nothing did.
type Setback struct {
	TimedOut bool
	// Signal names the signal that ended a command.
	Signal   string
	ExitCode int64
	// MissingFile means that the server could not fetch a file of the result.
	MissingFile bool
}

// SetbackOf reads a call's result. It goes by the result's shape, so it holds for any connector's tools.
func SetbackOf(result []byte) Setback {
	var members map[string]json.RawMessage
	if json.Unmarshal(result, &members) != nil {
		return Setback{}
	}
	// A member that is absent, or of another type, leaves its field at zero.
	var setback Setback
	_ = json.Unmarshal(members["timed_out"], &setback.TimedOut)
	_ = json.Unmarshal([]byte(strings.Trim(string(members["exit_code"]), `"`)), &setback.ExitCode)
	// Outside the result of a command, "signal" may be one that was sent, or the strength of a radio.
	if members["exit_code"] != nil || members["stdout"] != nil {
		_ = json.Unmarshal(members["signal"], &setback.Signal)
	}
	var files []struct{ Error string }
	_ = json.Unmarshal(members["files"], &files)
	for _, file := range files {
		if file.Error != "" {
			setback.MissingFile = true
		}
	}
	return setback
}

// CommandFailed reports whether the call has run a command, and that has had a setback.
func (c Call) CommandFailed() bool {
	return c.Effect == protocol.EffectExec && SetbackOf(c.Result) != (Setback{})
}
