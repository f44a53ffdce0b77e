package console

import (
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// auditActions puts in words what an audit row records.
var auditActions = []choice{
	{core.ActionCall, msg("Tool call")},
	{"approval.decide", msg("Approval decided")},
	{"grant.revoke", msg("Session grant revoked")},
	{"connection.login", msg("Connection made")},
	{"connection.check", msg("Connection checked")},
	{"connection.logout", msg("Connection ended")},
	{"connector.add", msg("Connector added")},
	{"connector.update", msg("Connector changed")},
	{"connector.remove", msg("Connector removed")},
	{"model.save", msg("Model saved")},
	{"model.use", msg("Model chosen")},
	{"model.delete", msg("Model deleted")},
	{"rule.add", msg("Rule added")},
	{"rule.update", msg("Rule changed")},
	{"rule.delete", msg("Rule deleted")},
	{"token.create", msg("Token created")},
	{"token.revoke", msg("Token revoked")},
	{"user.create", msg("User created")},
	{"user.update", msg("User changed")},
	{"user.password", msg("Password changed")},
	{"backup.restore", msg("Backup restored")},
}

// auditOutcomes puts in words how a call can end.
var auditOutcomes = []choice{
	{"ok", msg("Done")},
	{string(protocol.CodeToolFailed), msg("Failed")},
	{core.OutcomeCommandFailed, msg("Command failed")},
	{string(core.CodeDenied), msg("Denied by policy")},
	{string(core.CodeRejected), msg("Rejected")},
	{string(core.CodeApprovalExpired), msg("Approval expired")},
	{string(protocol.CodeCanceled), msg("Canceled")},
	{string(protocol.CodeOutcomeUnknown), msg("Outcome unknown")},
	{string(protocol.CodeTimeout), msg("Timed out")},
	{string(protocol.CodeBusy), msg("Busy")},
	{string(protocol.CodeInvalidArguments), msg("Invalid arguments")},
	{string(protocol.CodeToolNotFound), msg("No such tool")},
	{string(protocol.CodeResourceNotFound), msg("No such resource")},
	{string(protocol.CodeConnectionNotFound), msg("No such connection")},
	{string(protocol.CodeNotAuthenticated), msg("Login needed")},
	{string(core.CodeConnectorOffline), msg("Connector offline")},
	{string(protocol.CodeChannelUnavailable), msg("Connection unavailable")},
	{string(protocol.CodeHostKeyChanged), msg("Host key changed")},
	{string(protocol.CodeTargetChanged), msg("Target changed")},
	{string(protocol.CodeContextExpired), msg("Chat context expired")},
	{string(protocol.CodeCallConflict), msg("Conflicting call")},
}

var auditDecisions = []string{"allowed", "granted", "approved", "rejected", "expired", "canceled", "denied"}

// wordIn is a value's word in the user's language. One that has none, such as a connector's own code, stays as it is.
func (v *visit) wordIn(words []choice, value string) string {
	i := slices.IndexFunc(words, func(c choice) bool { return c.value == value })
	if i < 0 {
		return value
	}
	return v.t(words[i].text)
}

// filterChoices offers "Any", the words, and the value in force if it has no word.
func (v *visit) filterChoices(words []choice, inForce string) []choice {
	all := []choice{{"", v.t("Any")}}
	for _, c := range words {
		all = append(all, choice{c.value, v.t(c.text)})
	}
	if !offers(all, inForce) {
		all = append(all, choice{inForce, inForce})
	}
	return all
}
