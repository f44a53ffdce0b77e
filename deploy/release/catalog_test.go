package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCatalogOrdersVersionsAndKeepsPublishedOnes(t *testing.T) {
	t.Chdir("../..")
	dir := t.TempDir()
	add := func(version, content string) (entry, error) {
		c, err := openCatalog(dir, true)
		if err != nil {
			t.Fatal(err)
		}
		files := []file{newFile("archive", []byte(content))}
		err = c.add(release{Name: "ssh", Version: version, Files: files, path: "connector/ssh"})
		return c.Services["ssh"], err
	}
	var e entry
	for _, step := range []struct{ added, latest string }{
		{"1.10.0-rc.2", "1.10.0-rc.2"},
		{"1.9.0", "1.9.0"},
		{"1.10.0-rc.10", "1.9.0"},
		{"1.10.0", "1.10.0"},
		{"1.9.1", "1.10.0"},
		{"1.9.0", "1.10.0"},
	} {
		var err error
		e, err = add(step.added, "same")
		if err != nil || e.Latest != step.latest {
			t.Fatalf("after %s the latest is %s, %v", step.added, e.Latest, err)
		}
	}
	if want := []string{"1.10.0", "1.10.0-rc.10", "1.10.0-rc.2", "1.9.1", "1.9.0"}; !slices.Equal(e.Versions, want) {
		t.Errorf("the versions are %v", e.Versions)
	}
	_, err := add("1.9.0", "other")
	if kept, _ := os.ReadFile(filepath.Join(dir, "connector/ssh/1.9.0/archive")); err == nil || string(kept) != "same" {
		t.Errorf("a published version became %q, %v", kept, err)
	}
}

func TestBadRequestsAreRefusedBeforeAnyBuild(t *testing.T) {
	t.Chdir("../..")
	for _, c := range []struct{ args, index, want string }{
		{"-service sssh", "", "no service sssh"},
		{"-platforms windows/amd64", "", "not one of"},
		{"-tag v1.0.0", "", "not of the form"},
		{"-tag services/ssh/v999.0.0", "", "services/ssh/VERSION calls for"},
		{"-tag services/ssh/v1.0.0 -service ssh", "", "only one"},
		{"-service ssh", `{"format": 2, "services": []}`, "has format 2"},
		{"-service ssh", `<html>`, "cannot be read"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, indexFile), []byte(c.index), 0o600); err != nil {
			t.Fatal(err)
		}
		err := run(append(strings.Fields(c.args), "-out", dir), io.Discard)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.args, err, c.want)
		}
	}
}
