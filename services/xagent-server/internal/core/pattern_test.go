package core

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func checkGlob(t *testing.T, pattern, text string) {
	reference, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	if err == nil && glob(pattern, text) != reference.MatchString(text) {
		t.Fatalf("glob(%q, %q) = %t", pattern, text, glob(pattern, text))
	}
}

func TestGlobAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	word := func(letters string) string {
		b := make([]byte, random.IntN(7))
		for i := range b {
			b[i] = letters[random.IntN(len(letters))]
		}
		return string(b)
	}
	for range 5000 {
		checkGlob(t, word("ab.**"), word("ab."))
	}
}

func FuzzGlob(f *testing.F) {
	f.Add("db_*", "db_query")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		checkGlob(t, strings.ToValidUTF8(pattern, ""), strings.ToValidUTF8(text, ""))
	})
}
