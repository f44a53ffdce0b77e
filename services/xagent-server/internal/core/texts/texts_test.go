package texts

import (
	"io/fs"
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
