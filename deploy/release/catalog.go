package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	catalogFormat = 1
	indexFile     = "versions.json"
	sumsFile      = "SHA256SUMS"
	installer     = "deploy/install.sh"
)

// catalog is a static folder. It marshals as its versions.json.
type catalog struct {
	Format   int              `json:"format"`
	Services map[string]entry `json:"services"`

	dir string
	// final refuses to change a version that is there already.
	final bool
}

type entry struct {
	Path string `json:"path"`
	// Latest is the highest version without a suffix, if there is one.
	Latest string `json:"latest"`
	// Versions has the highest first.
	Versions []string `json:"versions"`
}

// release is one version's release.json.
type release struct {
	Format    int    `json:"format"`
	Name      string `json:"name"`
	Version   string `json:"version"`
	Protocol  string `json:"protocol"`
	GitTag    string `json:"git_tag,omitempty"`
	GitRev    string `json:"git_rev,omitempty"`
	BuildTime string `json:"build_time"`
	Go        string `json:"go"`
	Files     []file `json:"files"`

	path string
}

type file struct {
	Name   string `json:"name"`
	OS     string `json:"os,omitempty"`
	Arch   string `json:"arch,omitempty"`
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`

	data []byte
}

func openCatalog(dir string, final bool) (*catalog, error) {
	c := &catalog{Format: catalogFormat, Services: map[string]entry{}, dir: dir, final: final}
	path := filepath.Join(dir, indexFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return nil, err
	}
	// A newer format may change the other fields, so its number is looked at before the error.
	err = json.Unmarshal(data, c)
	switch {
	case c.Format > catalogFormat:
		return nil, fmt.Errorf("%s has format %d, and this tool writes format %d", path, c.Format, catalogFormat)
	case err != nil:
		return nil, fmt.Errorf("%s cannot be read: %w", path, err)
	case c.Services == nil:
		return nil, fmt.Errorf("%s cannot be read: services is null", path)
	}
	return c, nil
}

// add writes a version's folder, and only then names it in versions.json.
func (c *catalog) add(r release) error {
	script, err := os.ReadFile(installer)
	if err != nil {
		return err
	}
	if err := c.writeFolder(r); err != nil {
		return err
	}
	if err := c.replace(filepath.Base(installer), script, 0o755); err != nil {
		return err
	}
	c.Services[r.Name] = newEntry(r.path, append(c.Services[r.Name].Versions, r.Version))
	return c.replace(indexFile, indented(c), 0o644)
}

func (c *catalog) writeFolder(r release) error {
	files := append(slices.Clone(r.Files), newFile("release.json", indented(r)))
	var sums []byte
	for _, f := range files {
		sums = fmt.Appendf(sums, "%s  %s\n", f.SHA256, f.Name)
	}
	dir := filepath.Join(c.dir, r.path, r.Version)
	published, err := os.ReadFile(filepath.Join(dir, sumsFile))
	if c.final && err == nil && !bytes.Equal(published, sums) {
		return fmt.Errorf("the catalog has %s with other contents, "+
			"and a published version never changes: raise the VERSION", r.Version)
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, f := range append(files, newFile(sumsFile, sums)) {
		if err := os.WriteFile(filepath.Join(dir, f.Name), f.data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func newEntry(path string, versions []string) entry {
	slices.SortFunc(versions, func(a, b string) int { return compareVersions(b, a) })
	versions = slices.Compact(versions)
	latest := versions[0]
	if i := slices.IndexFunc(versions, func(v string) bool { return !strings.Contains(v, "-") }); i >= 0 {
		latest = versions[i]
	}
	return entry{Path: path, Latest: latest, Versions: versions}
}

// replace never shows a reader half a file.
func (c *catalog) replace(name string, data []byte, mode fs.FileMode) error {
	path := filepath.Join(c.dir, name)
	if err := os.WriteFile(path+".new", data, mode); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func indented(v any) []byte {
	data, _ := json.MarshalIndent(v, "", "  ") // these types always marshal
	return append(data, '\n')
}

// compareVersions orders as Semantic Versioning does.
func compareVersions(a, b string) int {
	numberA, suffixA, _ := strings.Cut(a, "-")
	numberB, suffixB, _ := strings.Cut(b, "-")
	// "~" sorts after any suffix, as a version without one does.
	return cmp.Or(compareDotted(numberA, numberB), compareDotted(cmp.Or(suffixA, "~"), cmp.Or(suffixB, "~")))
}

// compareDotted compares the parts between the dots: as numbers if both are, and otherwise as text.
func compareDotted(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(partA, partB string) int {
		numberA, errA := strconv.Atoi(partA)
		numberB, errB := strconv.Atoi(partB)
		if errA == nil && errB == nil {
			return cmp.Compare(numberA, numberB)
		}
		return cmp.Compare(partA, partB)
	})
}
