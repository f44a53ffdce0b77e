package core

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestOperationPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, operation string
		allows, denies     bool
	}{
		{"df -h", "df -h", true, true},
		{"uptime，df   -h ,", "df -h", true, true},
		{"ls -r", "ls -R", false, true},
		{"ls -R", "ls -r", false, true},
		{"ls", "LS", false, true},
		{"UPDATE customer", "update customer", true, true},
		{"DROP TABLE *", "drop table old", true, true},
		{"git show HEAD", "git show head", false, true},
		{"PATH=/x", "path=/x", false, true},
		{"update customer", "update customers", false, false},
		{"rm", "rm -rf x", false, true},
		{"rm", "rmdir x", false, false},
		{"rm *", "rm", true, true},
		{"rm *", "rm -rf x", true, true},
		{"rm *", "rmdir", false, false},
		{"rm -rf", "rm -rf /", false, true},
		{">/etc/*", "> /etc/hosts", true, true},
		{"echo 'a  b'", "echo 'a  b'", true, true},
		{"echo 'a b'", "echo 'a  b'", false, true},
		{`ps -o pid\,comm`, "ps -o pid,comm", true, true},
		{`ps -o pid\,comm`, "comm", false, false},
		{`ls \*`, "ls *", true, true},
		{`ls \*`, "ls x", false, false},
		{`ls \*`, "ls", false, false},
		{`grep a\.b`, `grep a\.b`, true, true},
		{`echo \\*`, `echo \x`, true, true},
	} {
		allows := parseOperationPattern(c.pattern, Allow).matches(c.operation)
		denies := parseOperationPattern(c.pattern, Deny).matches(c.operation)
		if allows != c.allows || denies != c.denies {
			t.Errorf("%q on %q: allows %t, denies %t", c.pattern, c.operation, allows, denies)
		}
	}
}

// checkExactOperations holds an escaped list to its own operations, and to nothing longer.
func checkExactOperations(t *testing.T, first, second string) {
	operations := []string{"a" + first + "z", "b" + second + "z"}
	rule := Rule{Operation: ExactOperations(operations)}
	if listed := rule.ListedOperations(); !slices.Equal(listed, operations) {
		t.Fatalf("%q came back as %q", operations, listed)
	}
	allow := parseOperationPattern(rule.Operation, Allow)
	deny := parseOperationPattern(rule.Operation, Deny)
	for _, operation := range operations {
		if !allow.matches(operation) || !deny.matches(operation) || !spellsOutOperation(rule.Operation, operation) {
			t.Fatalf("%q does not match %q", rule.Operation, operation)
		}
		if longer := operation[:1] + "!" + operation[1:]; allow.matches(longer) || allow.matches(operation+" x") {
			t.Fatalf("%q matches more than %q", rule.Operation, operation)
		}
	}
}

func TestExactOperationsMatchOnlyThemselves(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	letters := []rune(`aB *,，\>`)
	word := func() string {
		runes := make([]rune, random.IntN(7))
		for i := range runes {
			runes[i] = letters[random.IntN(len(letters))]
		}
		return string(runes)
	}
	for range 2000 {
		checkExactOperations(t, word(), word())
	}
}

func FuzzExactOperations(f *testing.F) {
	f.Add(`\*, `, "，")
	f.Fuzz(func(t *testing.T, first, second string) {
		checkExactOperations(t, strings.ToValidUTF8(first, ""), strings.ToValidUTF8(second, ""))
	})
}
