package core

import (
	"cmp"
	"slices"
	"strings"
)

// Warnings says, for each rule of one list, why the rule or a part of it applies to no call today.
// Such a rule is still saved: it may be meant for a connector or a colleague who comes later.
func Warnings(list []Rule, names Names) [][]error {
	reaches := make([]reach, len(list))
	all := make([][]error, len(list))
	for i, r := range list {
		reaches[i] = reachOf(r, names)
		all[i] = slices.Concat(unknownTools(r, names), unknownResources(r, names), unknownUsers(r, names))
		calls := reaches[i].calls(names)
		switch first := shadowOf(i, list, reaches, calls); {
		case first >= 0:
			all[i] = append(all[i], NewError(Invalid, "rule.shadowed", first+1))
		case len(calls) == 0 && len(all[i]) == 0 && (r.Tool != "" || r.Resource != ""):
			all[i] = append(all[i], NewError(Invalid, "rule.impossible"))
		}
	}
	return all
}

// unmatched returns the alternatives of a pattern that match none of the texts.
func unmatched(pattern string, texts []string) []string {
	all := alternatives(pattern)
	if len(all) == 0 && pattern != "" {
		return []string{pattern} // nothing but commas
	}
	return slices.DeleteFunc(all, func(one string) bool {
		return one == "" || one == "*" || slices.ContainsFunc(texts, func(text string) bool { return matches(one, text) })
	})
}

func unknownTools(r Rule, names Names) (warnings []error) {
	var ids []string
	for _, t := range names.Tools {
		ids = append(ids, t.ids()...)
	}
	for _, pattern := range unmatched(r.Tool, ids) {
		warnings = append(warnings, NewError(Invalid, "rule.matches_no_tool", pattern))
	}
	return warnings
}

func unknownResources(r Rule, names Names) (warnings []error) {
	var keys []string
	for _, resource := range names.Resources {
		keys = append(keys, resource.Key)
	}
	for _, pattern := range unmatched(r.Resource, keys) {
		labelled := slices.IndexFunc(names.Resources, func(n NamedResource) bool { return matches(pattern, n.Label) })
		if labelled < 0 {
			warnings = append(warnings, NewError(Invalid, "rule.matches_no_resource", pattern))
			continue
		}
		warnings = append(warnings, NewError(Invalid, "rule.matches_only_label",
			pattern, names.Resources[labelled].Key))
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

// reach says which of the known tools and resources a rule matches, by their places in Names.
type reach struct {
	tools, resources []bool
	// noResource means that the rule matches a call that names no resource.
	noResource bool
}

// possibleCall is a tool and a resource, by their places in Names. The resource is -1 if the tool takes none.
type possibleCall struct{ tool, resource int }

func reachOf(r Rule, names Names) reach {
	within := reach{noResource: matches(r.Resource, "")}
	for _, t := range names.Tools {
		within.tools = append(within.tools, r.matchesTool(t.Effect, t.ids()...))
	}
	for _, resource := range names.Resources {
		within.resources = append(within.resources, matches(r.Resource, resource.Key))
	}
	return within
}

func (r reach) has(c possibleCall) bool {
	if c.resource < 0 {
		return r.tools[c.tool] && r.noResource
	}
	return r.tools[c.tool] && r.resources[c.resource]
}

// calls lists the calls within reach. Where a connector lists no resources, its tools count as taking none.
func (r reach) calls(names Names) []possibleCall {
	var all []possibleCall
	for i, t := range names.Tools {
		if !r.tools[i] {
			continue
		}
		listed := false
		for j, resource := range names.Resources {
			if t.TakesResource && resource.Connector == t.Connector {
				listed = true
				all = append(all, possibleCall{i, j})
			}
		}
		if !listed {
			all = append(all, possibleCall{i, -1})
		}
	}
	return slices.DeleteFunc(all, func(c possibleCall) bool { return !r.has(c) })
}

// shadowOf returns the place of an earlier rule if the earlier rules leave the i-th no call, and otherwise -1.
func shadowOf(i int, list []Rule, reaches []reach, calls []possibleCall) int {
	first := -1
	for _, user := range alternatives(cmp.Or(list[i].User, "*")) {
		if user == "" {
			continue
		}
		at := shadowFor(user, i, list, reaches, calls)
		if at < 0 {
			return -1
		}
		if first < 0 {
			first = at
		}
	}
	return first
}

// shadowFor is shadowOf for one of the rule's users.
func shadowFor(user string, i int, list []Rule, reaches []reach, calls []possibleCall) int {
	rule := list[i]
	var sameUsers []int
	for j, earlier := range list[:i] {
		if !covers(earlier.User, user) {
			continue
		}
		if covers(earlier.Tool, rule.Tool) && covers(earlier.Resource, rule.Resource) &&
			(earlier.Effect == "" || earlier.Effect == rule.Effect) {
			return j
		}
		sameUsers = append(sameUsers, j)
	}
	// No one rule covers it by its text, but an effect can cover a tool, and several rules can cover one.
	first := -1
	for _, call := range calls {
		at := slices.IndexFunc(sameUsers, func(j int) bool { return reaches[j].has(call) })
		if at < 0 {
			return -1
		}
		if first < 0 || sameUsers[at] < first {
			first = sameUsers[at]
		}
	}
	return first
}

// covers reports whether one pattern matches all that another does. A * in the inner one needs a * to match it.
func covers(outer, inner string) bool {
	if inner == "" {
		inner = "*"
	}
	return !slices.ContainsFunc(alternatives(inner), func(one string) bool { return !matches(outer, one) })
}
