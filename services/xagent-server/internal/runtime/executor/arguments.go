package executor

import (
	"bytes"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// maxArgumentBytes leaves room in a packet for its envelope.
const maxArgumentBytes = 3 << 20

// ErrTooDeep is the refusal of arguments for which core.TooDeep holds.
var ErrTooDeep = core.WireError(protocol.CodeInvalidArguments, "call.arguments_too_deep", core.MaxArgumentDepth)

var (
	errTooLarge    = core.WireError(protocol.CodeInvalidArguments, "call.arguments_too_large", maxArgumentBytes>>20)
	errNotObject   = core.WireError(protocol.CodeInvalidArguments, "call.arguments_not_object")
	errPlaceholder = core.WireError(protocol.CodeInvalidArguments, "call.holds_placeholder")
)

// compactArguments returns a copy of the arguments without white space. It refuses all but one JSON object.
// It also refuses a repeated name, because a person and a connector might then read different calls.
func compactArguments(given json.RawMessage) (json.RawMessage, error) {
	given = bytes.TrimSpace(given)
	switch {
	case len(given) == 0 || string(given) == "null":
		return json.RawMessage("{}"), nil
	case len(given) > maxArgumentBytes:
		return nil, errTooLarge
	case core.TooDeep(given):
		return nil, ErrTooDeep
	}
	value := jsontext.Value(given).Clone()
	if value.Kind() != '{' || !value.IsValid() {
		return nil, errNotObject
	}
	if err := value.Compact(); err != nil {
		return nil, errNotObject
	}
	return json.RawMessage(value), nil
}

// named is the arguments that the server itself reads. Each is empty if the call does not give it.
type named struct {
	resource string
	file     string
	undo     string
}

func readNamed(arguments json.RawMessage) (named, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &members); err != nil {
		return named{}, errNotObject
	}
	resource, err := stringMember(members, protocol.ArgResourceKey)
	if err != nil {
		return named{}, err
	}
	file, err := stringMember(members, protocol.ArgFileRef)
	if err != nil {
		return named{}, err
	}
	undo, _ := stringMember(members, protocol.ArgUndoID) // only for a tool that undoes must it be a string
	return named{resource: resource, file: file, undo: undo}, nil
}

func stringMember(members map[string]json.RawMessage, name string) (string, error) {
	value, given := members[name]
	if !given {
		return "", nil
	}
	var text string
	if err := json.Unmarshal(value, &text); err != nil {
		return "", core.WireError(protocol.CodeInvalidArguments, "call.not_a_string", name)
	}
	return text, nil
}
