package core

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// ManyRows is the count above which the server's own ready rule wants a second person.
const ManyRows = 100

// ManyRowsRule is the server's own ready rule.
func ManyRowsRule() Rule {
	return Rule{Ready: "second_person_above_100_rows", OverRows: new(int64(ManyRows)), Action: Ask, Approver: BySecond}
}

// CardRule is the rule that a Card offers for one of its tools. It is for that connector alone.
// An offer that would allow more than the operations that it lists is not usable.
func CardRule(offer protocol.ReadyRule, t NamedTool) (rule Rule, usable bool) {
	rule = Rule{
		Ready:     string(t.Connector) + ":" + offer.ID,
		Tool:      t.ID,
		Connector: string(t.Connector),
		Operation: ExactOperations(offer.Operations),
		Action:    Allow,
	}
	if err := rule.Normalize(); err != nil {
		return Rule{}, false
	}
	return rule, rule.Operation != "" && rule.suits(t.Traits)
}

// ListedOperations returns the operations of a ready rule, as its Card wrote them.
func (r Rule) ListedOperations() []string {
	operations := operationAlternatives(r.Operation)
	for i, escaped := range operations {
		operations[i] = operationUnescaper.Replace(escaped)
	}
	return operations
}

// Revision changes whenever a Card changes what its ready rule allows.
func (r Rule) Revision() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", r.Tool, r.Operation))
	return hex.EncodeToString(sum[:16])
}
