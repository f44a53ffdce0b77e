// Package localetest proves that a service's catalog agrees with its source and with its Card.
// Only tests import it.
package localetest

import (
	"maps"
	"regexp"
	"strconv"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/locale"
)

var (
	codeShape = regexp.MustCompile(`^[a-z][a-z0-9_]*(\.[a-z0-9_]+)+$`)
	// verb is a verb of fmt. Its groups are the number of its argument, if it names one, and its letter.
	verb = regexp.MustCompile(`%[+#0]?\d*(?:\.\d+)?(?:\[(\d+)\])?([a-zA-Z%])`)
)

// CheckSource checks a catalog against the packages that use it, given as for "go list", such as "./...":
//
//   - Each constant of the type locale.Code is in the catalog.
//   - A call passes as many arguments after a code as its text has blanks.
//   - Both languages of a text have the same blanks.
//   - Each of the catalog's own codes is used. The description of a tool's argument counts as used if a
//     jsonschema tag holds its English, and so does an entry that is marked as foreign.
func CheckSource(t testing.TB, catalog *locale.Catalog, packages ...string) {
	t.Helper()
	source, err := scan(t.Context(), packages)
	if err != nil {
		t.Fatal(err)
	}
	used := map[locale.Code]bool{}
	for _, use := range source.uses {
		used[use.code] = true
		checkUse(t, catalog, use)
	}
	for code, entry := range catalog.Entries() {
		checkEntry(t, code, entry)
		if !used[code] && !entry.Foreign && !source.descriptions[entry.English.Other] {
			t.Errorf("nothing uses %s", code)
		}
	}
}

func checkUse(t testing.TB, catalog *locale.Catalog, use use) {
	t.Helper()
	entry, known := catalog.Entry(use.code)
	if !known {
		t.Errorf("%s: the catalog lacks %s", use.position, use.code)
		return
	}
	want := len(blanks(entry.English.Other))
	if use.arguments != unknownCount && use.arguments != want {
		t.Errorf("%s: %s has %d blanks, but gets %d arguments", use.position, use.code, want, use.arguments)
	}
}

func checkEntry(t testing.TB, code locale.Code, entry locale.Entry) {
	t.Helper()
	if !codeShape.MatchString(string(code)) {
		t.Errorf("the code %q is not of the form subject.what_it_says", code)
	}
	want := blanks(entry.English.Other)
	for _, wording := range []string{entry.English.One, entry.Chinese.Other} {
		if wording != "" && !maps.Equal(blanks(wording), want) {
			t.Errorf("%s: %q and %q have different blanks", code, entry.English.Other, wording)
		}
	}
	for _, letter := range want {
		if letter == "w" {
			t.Errorf("%s: the blank for an error is %%v, not %%w", code)
		}
	}
}

// blanks maps the number of each argument of a format to the letter of its verb.
func blanks(format string) map[int]string {
	letters := map[int]string{}
	argument := 0
	for _, match := range verb.FindAllStringSubmatch(format, -1) {
		if match[2] == "%" {
			continue
		}
		argument++
		if number, err := strconv.Atoi(match[1]); err == nil {
			argument = number
		}
		letters[argument] = match[2]
	}
	return letters
}
