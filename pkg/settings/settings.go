// Package settings reads a service's section of a YAML file as people really save it:
// a BOM, UTF-16, CRLF, tabs, stray spaces, keys in any case, quoted numbers and
// yes or no for a flag all read like a clean file. Errors name the line, never a value.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/usertext"
	"go.yaml.in/yaml/v3"
)

const maxFileBytes = 16 << 20

// Path is a file name. In a file it is relative to that file.
type Path string

// ErrNoSection means that the file lacks the service's root key.
var ErrNoSection = errors.New("no such section")

// Load reads the section root of the file into the structs that targets point to, over
// the defaults that they hold. Fields are named by their yaml tags. It returns a
// warning for each key that no target knows.
func Load(path, root string, targets ...any) (warnings []string, err error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	warnings, err = decode(data, dir, root, targets)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return warnings, nil
}

var (
	// layout is a line up to its value: the indentation, a list's dash, and the key.
	layout = regexp.MustCompile(strings.ReplaceAll(`(?m)^_*(-_+)?([\w-]+_*:_+)?`, "_", `[ \t\x{00A0}\x{3000}]`))
	// fence comes along when a file is copied from Markdown.
	fence       = regexp.MustCompile("(?m)^```[a-zA-Z]*")
	plainSpaces = strings.NewReplacer("\t", "    ", "\u00a0", " ", "\u3000", "  ")
	// An unquoted secret that starts with * reads as an alias, and the parser's error quotes it.
	aliasName = regexp.MustCompile(`anchor '.*'`)
)

func decode(data []byte, dir, root string, targets []any) ([]string, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal(tidy(data), &doc); err != nil {
		reason := strings.TrimPrefix(err.Error(), "yaml: ")
		return nil, errors.New(aliasName.ReplaceAllString(reason, "anchor (quote a value that starts with *)"))
	}
	noSection := fmt.Errorf("%w: the file needs the top-level key %q", ErrNoSection, root)
	if len(doc.Content) == 0 {
		return nil, noSection
	}
	d := decoder{dir: dir}
	sections, err := d.pairs(doc.Content[0], "the file")
	if err != nil {
		return nil, err
	}
	for _, section := range sections {
		if section.name == root {
			err := d.fields(section.value, root, fieldsOf(targets))
			return d.warnings, err
		}
	}
	return nil, noSection
}

// tidy undoes what editors and copying do to a file, and keeps its line numbers.
func tidy(data []byte) []byte {
	data = bytes.TrimRight(usertext.Decode(data), "\x1a\x00")
	data = fence.ReplaceAll(data, nil)
	return layout.ReplaceAllFunc(data, func(start []byte) []byte {
		return []byte(plainSpaces.Replace(string(start)))
	})
}

func fieldsOf(targets []any) fieldSet {
	fields := fieldSet{}
	for _, target := range targets {
		collectFields(reflect.ValueOf(target).Elem(), fields)
	}
	return fields
}

// FromEnv overrides each plain field of the targets with XAGENT_<KEY>, where that is set.
// A secret may also come from the file named by XAGENT_<KEY>_FILE, and a list is separated by commas.
func FromEnv(targets ...any) error {
	for key, named := range fieldsOf(targets) {
		for _, field := range named {
			if err := fromVariable("XAGENT_"+strings.ToUpper(key), field); err != nil {
				return err
			}
		}
	}
	return nil
}

func fromVariable(name string, field reflect.Value) error {
	text := strings.TrimSpace(os.Getenv(name))
	if field.Type() == reflect.TypeFor[secret.Value]() {
		v, err := secret.FromEnv(name)
		if err != nil {
			return err
		}
		text = v.Reveal()
	}
	if text == "" {
		return nil
	}
	if err := (&decoder{}).scalar(text, field); err != nil {
		return fmt.Errorf("%s %w", name, err)
	}
	return nil
}
