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
	} else if err == nil {
		err = json.Unmarshal(data, c)
	}
	switch {
	case c.Format > catalogFormat:
		return nil, fmt.Errorf("%s has format %d, and this tool writes format %d", path, c.Format, catalogFormat)
	case err != nil || c.Services == nil:
		return nil, fmt.Errorf("%s cannot be read: %w", path, cmp.Or(err, errors.New("services is null")))
	}
	return c, nil
}

// add writes a version's folder, and only then names it in versions.json.
func (c *catalog) add(r release) error {
	files := append(slices.Clone(r.Files), newFile("release.json", indented(r)))
	var sums []byte
	for _, f := range files {
		sums = fmt.Appendf(sums, "%s  %s\n", f.SHA256, f.Name)
	}
	dir := filepath.Join(c.dir, r.path, r.Version)
	if old, err := os.ReadFile(filepath.Join(dir, sumsFile)); c.final && err == nil && !bytes.Equal(old, sums) {
		return fmt.Errorf("the catalog has %s with other contents, and a published version never changes: raise the VERSION", r.Version)
	}
	script, err := os.ReadFile(installer)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	for _, f := range append(files, newFile(sumsFile, sums)) {
		if err := os.WriteFile(filepath.Join(dir, f.Name), f.data, 0o644); err != nil {
			return err
		}
	}
	versions := append(c.Services[r.Name].Versions, r.Version)
	slices.SortFunc(versions, func(a, b string) int { return compareVersions(b, a) })
	stable := slices.IndexFunc(versions, func(v string) bool { return !strings.Contains(v, "-") })
	c.Services[r.Name] = entry{Path: r.path, Latest: versions[max(stable, 0)], Versions: slices.Compact(versions)}
	return errors.Join(c.replace(filepath.Base(installer), script, 0o755), c.replace(indexFile, indented(c), 0o644))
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
	parts := func(a, b string) int {
		return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int {
			x, errX := strconv.Atoi(a)
			y, errY := strconv.Atoi(b)
			if errX == nil && errY == nil {
				return cmp.Compare(x, y)
			}
			return cmp.Compare(a, b)
		})
	}
	numberA, suffixA, _ := strings.Cut(a, "-")
	numberB, suffixB, _ := strings.Cut(b, "-")
	// No suffix sorts after any suffix.
	return cmp.Or(parts(numberA, numberB), parts(cmp.Or(suffixA, "~"), cmp.Or(suffixB, "~")))
}
