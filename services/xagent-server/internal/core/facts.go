package core

import "reflect"

// Facts is what a connector has said of a call, as far as policy goes by it. The zero value says that nothing is known.
type Facts struct {
	// Operations, Verbatim and Aliases are as in protocol.Description.
	Operations []string            `json:"operations,omitempty"`
	Verbatim   []string            `json:"verbatim,omitempty"`
	Aliases    map[string][]string `json:"aliases,omitempty"`
	// Rows counts what the call would change, cascades included. It is nil if that is not known.
	Rows *int64 `json:"rows,omitempty"`
	// Scope is the key of what a grant would cover.
	Scope string `json:"scope,omitempty"`
	// Undoable means that the call's approval has promised an undo.
	Undoable bool `json:"undoable,omitempty"`
}

// IsZero reports whether nothing is known.
func (f Facts) IsZero() bool { return reflect.ValueOf(f).IsZero() }
