package model

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

type modelSetting struct{ name, value string }

// auditedSettings leaves out the key, and the URL's query, which may hold another.
func auditedSettings(m core.Model) []modelSetting {
	address, _, hasQuery := strings.Cut(m.BaseURL, "?")
	if hasQuery {
		address += "?…"
	}
	return []modelSetting{
		{"provider", m.Provider},
		{"name", m.Name},
		{"base_url", cmp.Or(address, "(the provider's own)")},
		{"context_tokens", strconv.Itoa(m.ContextTokens)},
		{"max_output_tokens", strconv.Itoa(m.MaxOutputTokens)},
		{"vision", strconv.FormatBool(m.Vision)},
		{"replay_reasoning", m.ReplayReasoning},
		{"default", strconv.FormatBool(m.Default)},
	}
}

// modelChanges says for the audit log how a model was changed. A new model has an empty before.
func modelChanges(before, after core.Model) string {
	var changes []string
	added := before.ID == ""
	if added {
		changes = append(changes, "added")
	}
	old := auditedSettings(before)
	for i, s := range auditedSettings(after) {
		switch {
		case added:
			changes = append(changes, s.name+": "+s.value)
		case s != old[i], s.name == "base_url" && before.BaseURL != after.BaseURL:
			changes = append(changes, s.name+": "+old[i].value+" → "+s.value)
		}
	}
	switch {
	case before.APIKey == after.APIKey:
	case before.APIKey == "":
		changes = append(changes, "api_key: set")
	case after.APIKey == "":
		changes = append(changes, "api_key: removed")
	default:
		changes = append(changes, "api_key: replaced")
	}
	return cmp.Or(strings.Join(changes, "; "), "nothing changed")
}
