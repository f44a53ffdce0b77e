package model

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

type setting struct{ name, value string }

// auditedSettings leaves out the key, and the URL's query, which may hold another.
func auditedSettings(m core.Model) []setting {
	address, _, hasQuery := strings.Cut(m.BaseURL, "?")
	if hasQuery {
		address += "?…"
	}
	return []setting{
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

// describeAdded lists a new model's settings for the audit log.
func describeAdded(m core.Model) string {
	parts := []string{"added"}
	for _, s := range auditedSettings(m) {
		parts = append(parts, s.name+": "+s.value)
	}
	parts = append(parts, keyChange("", m.APIKey)...)
	return strings.Join(parts, "; ")
}

// describeChanges says for the audit log how a model was changed.
func describeChanges(before, after core.Model) string {
	var changes []string
	old := auditedSettings(before)
	for i, s := range auditedSettings(after) {
		// Two URLs that differ only in their queries are shown alike.
		isNewURL := s.name == "base_url" && before.BaseURL != after.BaseURL
		if s != old[i] || isNewURL {
			changes = append(changes, s.name+": "+old[i].value+" → "+s.value)
		}
	}
	changes = append(changes, keyChange(before.APIKey, after.APIKey)...)
	if len(changes) == 0 {
		return "nothing changed"
	}
	return strings.Join(changes, "; ")
}

// keyChange says what has happened to the key, if anything, without showing it.
func keyChange(before, after secret.Value) []string {
	switch {
	case before == after:
		return nil
	case before == "":
		return []string{"api_key: set"}
	case after == "":
		return []string{"api_key: removed"}
	}
	return []string{"api_key: replaced"}
}
