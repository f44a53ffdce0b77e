package conformance

import (
	"fmt"
	"io"
	"slices"
)

// Status is the outcome of one check.
type Status string

// Statuses.
const (
	Pass Status = "pass"
	Fail Status = "FAIL"
	Skip Status = "skip"
)

// Result is one check.
type Result struct {
	Name string
	// Rule is what the protocol asks.
	Rule   string
	Status Status
	// Detail is what the connector did instead, or why the check was skipped. It never holds the key.
	Detail string
}

// Report is the outcome of a run, in the order of the checks.
type Report struct {
	// Connector names the Card and its versions. It is empty if there was no valid Card.
	Connector string
	Results   []Result
}

// Failed reports whether any check failed.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Results, func(c Result) bool { return c.Status == Fail })
}

// Print writes a line for each check, with the rule and the finding of each failure.
func (r Report) Print(w io.Writer) {
	if r.Connector != "" {
		fmt.Fprintf(w, "%s\n\n", r.Connector)
	}
	count := map[Status]int{}
	for _, c := range r.Results {
		count[c.Status]++
		switch {
		case c.Status == Fail:
			fmt.Fprintf(w, "%s  %s\n      rule:  %s\n      found: %s\n", c.Status, c.Name, c.Rule, c.Detail)
		case c.Status == Pass:
			fmt.Fprintf(w, "%s  %s\n", c.Status, c.Name)
		case r.Connector != "": // without a Card, every skip has the same cause
			fmt.Fprintf(w, "%s  %s: %s\n", c.Status, c.Name, c.Detail)
		}
	}
	fmt.Fprintf(w, "\n%d passed, %d failed, %d skipped\n", count[Pass], count[Fail], count[Skip])
}
