package console

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// The kit words these call errors for every connector. They are in no Card, so they are marked for translation here.
var _ = []string{
	msg("the connector does not know this channel"),
	msg("the connector cannot record the call, so it did not run; its disk may be full"),
	msg("this connector has no tool %.80q"),
	msg("the tool ran, but its result of %d bytes is too large to send"),
	msg("the call was interrupted, and may or may not have taken effect"),
	msg("the call was canceled"),
	msg("the call was canceled, and has not yet ended"),
	msg("the connector cannot read its record of calls"),
	msg("the connector stopped while this call was running, so it may or may not have taken effect"),
	msg("the connector is stopping, or is already running %d requests"),
	msg("the file_ref is unknown or has expired; upload the file again"),
	msg("the file is larger than the limit of %d bytes (max_file_bytes)"),
	msg("the connector's file store is full; try again when older files have expired"),
	msg("%s failed inside the connector; its log has the reason"),
	msg("the arguments do not fit the tool: %v"),
	msg("the target changed after this call was approved, so nothing was done; look again and ask anew"),
}

// minFormatText keeps a format that is mostly verbs, such as "%s: %s", from matching any text.
const minFormatText = 16

// formatVerb matches a verb of fmt, and captures the number of its argument if it names one.
var formatVerb = regexp.MustCompile(`%(?:\.\d+)?(?:\[(\d)\])?[dqsv]`)

// errorFormat is a translated format, with a pattern for the English texts that it makes.
type errorFormat struct {
	english *regexp.Regexp
	chinese string
}

// errorFormats lists the longest first, which is the most exact.
var errorFormats = sync.OnceValue(func() []errorFormat {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	var formats []errorFormat
	for _, format := range slices.SortedFunc(maps.Keys(chinese), longestFirst) {
		parts := formatVerb.Split(format, -1)
		if len(parts) == 1 || len(formatVerb.ReplaceAllString(format, "")) < minFormatText {
			continue
		}
		pattern := regexp.QuoteMeta(parts[0])
		for _, part := range parts[1:] {
			pattern += "(.*?)" + regexp.QuoteMeta(part)
		}
		formats = append(formats, errorFormat{regexp.MustCompile("(?s)^" + pattern + "$"), chinese[format]})
	}
	return formats
})

// callError translates the error of a call, which is stored in English with its arguments filled in.
// The card, which may be nil, is that of the call's connector. What a target said stays in its own language.
func (v *visit) callError(card *protocol.Card, text string) string {
	if v.language != core.Chinese {
		return v.fromCard(card, text)
	}
	if translated := v.fromCard(card, text); translated != text {
		return translated
	}
	if translated := chinese[text]; translated != "" {
		return translated
	}
	for _, format := range errorFormats() {
		found := format.english.FindStringSubmatch(text)
		if found == nil {
			continue
		}
		argument := 0
		return formatVerb.ReplaceAllStringFunc(format.chinese, func(verb string) string {
			argument++
			if number, err := strconv.Atoi(formatVerb.FindStringSubmatch(verb)[1]); err == nil {
				argument = number
			}
			if argument >= len(found) {
				return verb
			}
			return v.reason(card, found[argument]) // it may be a connector's reason
		})
	}
	return v.reason(card, text)
}

// cardOfTool returns the Card of the connector that has a tool, or nil.
func (v *visit) cardOfTool(toolID string) *protocol.Card {
	for _, offering := range v.app.Catalog() {
		for _, tool := range offering.Tools {
			if tool.ID == toolID {
				return offering.Card
			}
		}
	}
	return nil
}
