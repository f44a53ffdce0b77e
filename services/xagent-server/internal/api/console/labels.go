package console

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Tones colour a badge or a notice.
const (
	good    = "good"
	warn    = "warn"
	bad     = "bad"
	info    = "info"
	neutral = "neutral"
)

type label struct{ text, tone string }

// labels puts in words the states of connectors, connections, tools, calls, approvals and replies, and policy's terms.
var labels = map[string]label{
	"online":           {msg("Online"), good},
	"degraded":         {msg("Degraded"), warn},
	"offline":          {msg("Offline"), bad},
	"disabled":         {msg("Disabled"), neutral},
	"active":           {msg("Active"), good},
	"connected":        {msg("Connected"), good},
	"created":          {msg("Login needed"), warn},
	"authenticating":   {msg("Logging in"), info},
	"revoked":          {msg("Revoked"), bad},
	"expired":          {msg("Expired"), warn},
	"error":            {msg("Error"), bad},
	"available":        {msg("Available"), good},
	"unavailable":      {msg("Unavailable"), bad},
	"denied_by_target": {msg("Refused by the target"), bad},
	"requires_reauth":  {msg("Login needed"), warn},
	"not_supported":    {msg("Not supported"), neutral},

	"ok":               {msg("Done"), good},
	"denied":           {msg("Denied"), bad},
	"running":          {msg("Running"), info},
	"queued":           {msg("Queued"), neutral},
	"waiting_approval": {msg("Needs approval"), warn},
	"approved":         {msg("Approved"), info},
	"rejected":         {msg("Rejected"), bad},
	"canceled":         {msg("Canceled"), neutral},
	"allowed":          {msg("Allowed"), neutral},
	"granted":          {msg("Allowed for the session"), neutral},

	"pending":     {msg("Sending"), info},
	"held":        {msg("Held"), warn},
	"delivered":   {msg("Delivered"), good},
	"unconfirmed": {msg("Unconfirmed"), warn},
	"failed":      {msg("Not delivered"), bad},

	"allow": {msg("Allow"), good},
	"ask":   {msg("Ask"), warn},
	"deny":  {msg("Deny"), bad},
	"read":  {msg("Read"), neutral},
	"write": {msg("Write"), info},
	"send":  {msg("Send"), info},
	"exec":  {msg("Execute"), info},

	"owner":  {msg("The user who asked"), neutral},
	"admin":  {msg("An admin"), neutral},
	"second": {msg("A second person"), neutral},

	"turn":    {msg("Agent"), neutral},
	"command": {msg("Command"), neutral},
	"console": {msg("Console"), neutral},
	"rest":    {"REST", neutral},
	"mcp":     {"MCP", neutral},
	"direct":  {msg("Direct chat"), neutral},
	"group":   {msg("Group chat"), neutral},
	"agent":   {msg("Another agent"), neutral},
}

// word is a state in the user's language. One that we do not know is shown as it is.
func (v *visit) word(state string) string {
	if l, ok := labels[state]; ok {
		return v.t(l.text)
	}
	return state
}

func tone(state string) string {
	if l, ok := labels[state]; ok {
		return l.tone
	}
	return neutral
}

// callState tells a call that was canceled, which is no fault, from one that failed or was denied.
func callState(status core.CallStatus, code string) string {
	return pick(code == string(protocol.CodeCanceled), code, string(status))
}

func failureTone(code string) string { return tone(callState(core.CallError, code)) }

// choice is one option of a select.
type choice struct{ value, text string }

func offers(choices []choice, value string) bool {
	return slices.ContainsFunc(choices, func(c choice) bool { return c.value == value })
}

// choices lists states by their words, after an empty option if blank names one.
func (v *visit) choices(blank string, states ...string) []choice {
	var all []choice
	if blank != "" {
		all = append(all, choice{"", blank})
	}
	for _, s := range states {
		all = append(all, choice{s, v.word(s)})
	}
	return all
}

func utc(millis int64, layout string) string { return time.UnixMilli(millis).UTC().Format(layout) }

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func grouped(n int64) string { return message.NewPrinter(language.English).Sprint(n) }

func elapsed(millis int64) string {
	if millis < 1000 {
		return fmt.Sprintf("%d ms", millis)
	}
	return fmt.Sprintf("%.1f s", float64(millis)/1000)
}

// pick is a conditional expression, for templates.
func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
