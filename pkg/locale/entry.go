package locale

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"go.yaml.in/yaml/v3"
)

// Entry is what a catalog's file says about one code.
type Entry struct {
	English Wording `yaml:"en"`
	Chinese Wording `yaml:"zh-CN"`
	// Foreign marks the words of another program, such as "no space left on device". No source of ours names
	// the code. The entry is there so that those words are translated when they turn up in a reason.
	Foreign bool `yaml:"foreign"`
}

// Wording is a text in one language. One is set only if the text has a singular form.
type Wording struct {
	One   string `yaml:"one"`
	Other string `yaml:"other"`
}

// UnmarshalYAML reads a plain string, or the forms "one" and "other".
func (w *Wording) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&w.Other)
	}
	type forms Wording
	return node.Decode((*forms)(w))
}

func (w Wording) message(code Code) *i18n.Message {
	return &i18n.Message{ID: string(code), One: w.One, Other: w.Other}
}

// Entries returns the catalog's own entries, without those that it includes.
func (c *Catalog) Entries() map[Code]Entry {
	return maps.Clone(c.loaded().entries)
}

// Entry looks a code up in the catalog, and in those that it includes.
func (c *Catalog) Entry(code Code) (entry Entry, known bool) {
	owner := c.owner(code)
	if owner == nil {
		return Entry{}, false
	}
	return owner.loaded().entries[code], true
}

func readEntries(files fs.FS) (map[Code]Entry, error) {
	entries := map[Code]Entry{}
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".yaml" {
			return err
		}
		if err := addFile(entries, files, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	return entries, err
}

func addFile(entries map[Code]Entry, files fs.FS, name string) error {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var found map[Code]Entry
	if err := decoder.Decode(&found); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for code, entry := range found {
		if _, taken := entries[code]; taken {
			return fmt.Errorf("%s is also defined in another file", code)
		}
		if entry.English.Other == "" || entry.Chinese.Other == "" {
			return fmt.Errorf("%s needs both %s and %s", code, English, Chinese)
		}
		entries[code] = entry
	}
	return nil
}
