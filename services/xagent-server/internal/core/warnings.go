package core

import (
	"slices"
	"strings"
)

// Warnings says, for each rule of one list, why the rule or a part of it applies to no call today.
// Such a rule is still saved: it may be meant for a connector or a colleague who comes later.
func Warnings(list []Rule, names Names) [][]error {
	all := make([][]error, len(list))
	var earlier []rankedRule
	for i, rule := range list {
		ranked := rankedRule{Rule: rule, number: i + 1, reach: reachOf(rule, names)}
		all[i] = warningsOf(ranked, earlier, names)
		earlier = append(earlier, ranked)
	}
	return all
}

func warningsOf(ranked rankedRule, earlier []rankedRule, names Names) []error {
	rule := ranked.Rule
	warnings := slices.Concat(
		unknownTools(rule, names),
		unknownConnectors(rule, names),
		unknownResources(rule, names),
		unknownUsers(rule, names),
		connectorsLeftOut(rule, names),
	)
	calls := ranked.reach.calls(names)
	if number, shadowed := shadowedBy(earlier, rule, calls); shadowed {
		return append(warnings, NewError(Invalid, "rule.shadowed", number))
	}
	namesSomething := rule.Tool != "" || rule.Connector != "" || rule.Resource != ""
	if namesSomething && len(calls) == 0 && len(warnings) == 0 {
		// Each part exists, but no call has them all, as with a database's tool on an SSH host.
		return []error{NewError(Invalid, "rule.impossible")}
	}
	return warnings
}

// unmatched returns the alternatives of a pattern that match none of the texts.
func unmatched(pattern string, texts []string) []string {
	all := alternatives(pattern)
	if len(all) == 0 && pattern != "" {
		return []string{pattern} // nothing but commas
	}
	return slices.DeleteFunc(all, func(one string) bool {
		return one == "" || one == "*" || matchesAny(one, texts)
	})
}

func unknownTools(r Rule, names Names) (warnings []error) {
	var ids []string
	for _, t := range names.Tools {
		ids = append(ids, t.ID, t.declaredID())
	}
	for _, pattern := range unmatched(r.Tool, ids) {
		alone := Rule{Tool: pattern, Action: r.Action}
		if !slices.ContainsFunc(names.Tools, func(t NamedTool) bool { return alone.matchesTool(t, true) }) {
			warnings = append(warnings, NewError(Invalid, "rule.matches_no_tool", pattern))
		}
	}
	return warnings
}

func unknownConnectors(r Rule, names Names) (warnings []error) {
	var ids []string
	for _, c := range names.Connectors {
		ids = append(ids, string(c.ID), c.ID.tag())
	}
	for _, pattern := range unmatched(r.Connector, ids) {
		warnings = append(warnings, NewError(Invalid, "rule.matches_no_connector", pattern))
	}
	return warnings
}

// connectorsLeftOut names each connector whose calls the rule would allow, had it been there when the rule was made.
func connectorsLeftOut(r Rule, names Names) (warnings []error) {
	for _, id := range r.NotFor {
		naming := r
		naming.Connector = string(id)
		if len(reachOf(naming, names).calls(names)) > 0 {
			warnings = append(warnings, NewError(Invalid, "rule.not_for_later_connector", id))
		}
	}
	return warnings
}

func unknownResources(r Rule, names Names) (warnings []error) {
	var keys []string
	for _, resource := range names.Resources {
		keys = append(keys, resource.Key, resource.Connector.otherSpelling(resource.Key))
	}
	for _, pattern := range unmatched(r.Resource, keys) {
		labelled := slices.IndexFunc(names.Resources, func(n NamedResource) bool { return matches(pattern, n.Label) })
		if labelled < 0 {
			warnings = append(warnings, NewError(Invalid, "rule.matches_no_resource", pattern))
			continue
		}
		key := names.Resources[labelled].Key
		warnings = append(warnings, NewError(Invalid, "rule.matches_only_label", pattern, key))
	}
	return warnings
}

func unknownUsers(r Rule, names Names) (warnings []error) {
	for _, pattern := range unmatched(r.User, names.Users) {
		if strings.ContainsAny(pattern, " ;；、") {
			warnings = append(warnings, NewError(Invalid, "rule.matches_no_user_without_commas", pattern))
		} else {
			warnings = append(warnings, NewError(Invalid, "rule.matches_no_user", pattern))
		}
	}
	return warnings
}
