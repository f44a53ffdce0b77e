package texts

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/locale/localetest"
)

func TestTheCatalogAgreesWithTheSource(t *testing.T) {
	localetest.CheckSource(t, Catalog, "../../...")
}

func TestACodeStartsWithTheNameOfItsFile(t *testing.T) {
	codeLine := regexp.MustCompile(`(?m)^\w\S*`)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		subject := strings.ReplaceAll(strings.TrimSuffix(name, "yaml"), "/", ".")
		for _, code := range codeLine.FindAllString(string(data), -1) {
			if !strings.HasPrefix(code, subject) {
				t.Errorf("%s does not belong in %s", code, name)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// The console translates a call's error by matching it against the catalog, so its words must come from there.
func TestNoErrorOfACallIsWordedInTheSource(t *testing.T) {
	worded := regexp.MustCompile(`(protocol\.(Errorf|Busyf)|tool\.(Errorf|Failf)|\.Fail)\([^"()]*"[^"]*[a-z] [^"]*"`)
	var names []string
	for _, folder := range []string{"approval", "executor", "toolbox"} {
		found, err := filepath.Glob("../../runtime/" + folder + "/*.go")
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, found...)
	}
	if len(names) == 0 {
		t.Fatal("no source was found")
	}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, call := range worded.FindAll(source, -1) {
			t.Errorf("%s: use core.WireError and a code in place of %s", name, call)
		}
	}
}
