package executor

import (
	"encoding/json"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const (
	// maxOperationBytes bounds all the operations of one call together, with their other spellings.
	maxOperationBytes = 256 << 10
	maxScopeKeyBytes  = 4 << 10
)

// factsOf takes from a description what policy goes by. What is too large or makes no sense counts as unknown,
// and is never cut short. Secrets stay in the operations, which are sealed and shown to nobody:
// otherwise a call could hide "rm" from a rule by also giving it as a password.
func factsOf(d protocol.Description, traits protocol.Traits) core.Facts {
	var facts core.Facts
	if traits.ReportsOperations && operationsFit(d) {
		facts.Operations = d.Operations
		facts.Verbatim = d.Verbatim
		facts.Aliases = d.Aliases
	}
	if traits.ReportsRows && d.Preview != nil && countsMakeSense(d.Preview.RowsAffected, d.Preview.RowsInAll) {
		facts.Rows = d.Preview.RowsInAll
	}
	if d.Scope != nil && core.Trim(d.Scope.Text) != "" && len(d.Scope.Key) <= maxScopeKeyBytes {
		facts.Scope = d.Scope.Key
	}
	return facts
}

func operationsFit(d protocol.Description) bool {
	all := slices.Concat(d.Operations, d.Verbatim)
	if len(all) > protocol.MaxOperations || slices.Contains(all, "") {
		return false
	}
	for operation, aliases := range d.Aliases {
		if len(aliases) > protocol.MaxOperations {
			return false
		}
		all = append(all, operation)
		all = append(all, aliases...)
	}
	size := 0
	for _, text := range all {
		size += len(text)
	}
	return size <= maxOperationBytes
}

// countsMakeSense checks a call's own count, and the one with its cascades. Either may be nil.
func countsMakeSense(affected, inAll *int64) bool {
	var least int64
	if affected != nil {
		least = *affected
	}
	return least >= 0 && (inAll == nil || *inAll >= least)
}

// countsOf reads the real counts in the result of a tool that reports rows.
func countsOf(result json.RawMessage) (affected, inAll *int64) {
	var counts struct {
		Affected json.Number `json:"rows_affected"`
		InAll    json.Number `json:"rows_in_all"`
	}
	_ = json.Unmarshal(result, &counts) // a member of another type is no count
	return asCount(counts.Affected), asCount(counts.InAll)
}

func asCount(number json.Number) *int64 {
	count, err := number.Int64()
	if err != nil || count < 0 {
		return nil
	}
	return &count
}
