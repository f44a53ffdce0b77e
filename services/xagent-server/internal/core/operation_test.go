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
		{">*", "> out.txt", true, true},
		{"2>/dev/null", "2> /dev/null", true, true},
		{"2>&1", "2>&1", true, true},
		{"cat /var/log/*", "cat /var/log/nginx/error.log", true, true},
		{"cat /var/log/*", "cat /var/log/x /etc/shadow", false, true},
		{"cat /var/log/*", "cat /var/log/x\t/etc/shadow", false, true},
		{"rm *.tmp", "rm -rf / x.tmp", false, true},
		{"cp /in/* /out/*", "cp /in/a /out/b", true, true},
		{"cp /in/* /out/*", "cp /in/a /etc/shadow /out/b", false, true},
		{"grep * /var/log/*", "grep -i 'a b' /var/log/x", true, true},
		{"grep * /var/log/*", "grep a /var/log/x /etc/shadow", false, true},
		{"tail -n ** app.log", "tail -n 5 app.log", true, true},
		{"tail -n ** app.log", "tail -n 5 /etc/shadow app.log", false, true},
		{"git log* *", "git log -3 main", true, true},
		{"df*", "df -h", false, true},
		{"* *.example.com", "click a.b.example.com", true, true},
		{"click *.example.com", "click a.example.com.evil.test", false, false},
		{"*", "drop table old", true, true},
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

// TestAnAllowMatchesNoMoreThanADeny also holds the warning of a shadowed rule to what the patterns really match.
func TestAnAllowMatchesNoMoreThanADeny(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(9, 10))}
	line := func(from ...string) string {
		words := make([]string, 1+d.IntN(3))
		for i := range words {
			words[i] = oneOf(d, from...)
		}
		return strings.Join(words, " ")
	}
	rule := func(action Action) rankedRule {
		pattern := line("a", "b", "*", "*", "a*", "*b")
		return rankedRule{Rule: Rule{Operation: pattern}, operations: parseOperationPattern(pattern, action)}
	}
	for range 1000 {
		allow, later := rule(Allow), rule(oneOf(d, Allow, Deny))
		deny := parseOperationPattern(allow.Operation, Deny)
		shadows := coversOperations(allow, later)
		for range 20 {
			operation := line("a", "b", "ab", "c")
			allowed := allow.operations.matches(operation)
			if allowed && !deny.matches(operation) {
				t.Fatalf("%q allows %q, but would not deny it", allow.Operation, operation)
			}
			if shadows && !allowed && later.operations.matches(operation) {
				t.Fatalf("%q does not shadow %q, which matches %q", allow.Operation, later.Operation, operation)
			}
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
