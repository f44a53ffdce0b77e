// Command generate writes what the deployment files say about each connector, from services/connectors.yml.
// It runs in the repository's folder. With -check it changes nothing, and fails if a file is stale.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xagent-fleet/xagent/deploy/internal/services"
)

func main() {
	check := flag.Bool("check", false, "change nothing, and fail if a file is stale")
	flag.Parse()
	if err := run(*check); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(check bool) error {
	fleet, err := services.Read()
	if err != nil {
		return err
	}
	files, err := renderAll(fleet)
	if err != nil {
		return err
	}
	var stale []string
	for _, f := range files {
		current, err := os.ReadFile(f.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if bytes.Equal(current, f.content) {
			continue
		}
		if check {
			stale = append(stale, f.path)
		} else if err := f.write(); err != nil {
			return err
		}
	}
	if len(stale) > 0 {
		return fmt.Errorf("these files are stale, so run make generate: %s", strings.Join(stale, ", "))
	}
	return nil
}

// file is what a path should hold.
type file struct {
	path    string
	content []byte
}

// write keeps the mode of a file that exists, so that a script stays executable.
func (f file) write() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(f.path, f.content, 0o644)
}
