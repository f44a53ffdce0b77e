// Package locale holds a service's texts in English and Chinese, each under a stable code such as "user.name_taken".
// It does no I/O beyond reading embedded files, and any layer may import it.
//
// A catalog is a folder of YAML files, one for each subject. The blanks in a text are the verbs of fmt:
//
//	user.name_taken:
//	  en: the user name %s is taken
//	  zh-CN: 用户名 %s 已被占用
//	result.rows:
//	  en: {one: "%d row", other: "%d rows"}
//	  zh-CN: "%d 行"
//
// Package localetest proves that a catalog and the source that uses it agree.
package locale

import (
	"fmt"
	"io/fs"
	"sync"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/nicksnyder/go-i18n/v2/i18n/template"
	"golang.org/x/text/language"
)

// The languages of every catalog.
const (
	English = "en"
	Chinese = "zh-CN"
)

// Code names a text. It stays the same when the text is reworded.
type Code string

// Catalog is the texts of one service or library. It is safe for concurrent use.
type Catalog struct {
	included []*Catalog
	loaded   func() *contents
	phrases  func() map[string]string
}

type contents struct {
	entries map[Code]Entry
	english *i18n.Localizer
	chinese *i18n.Localizer
}

// New returns the catalog of all the YAML files in files. It also knows the codes of the included catalogs.
// The files are read at the first use. They are part of the program, so a malformed one panics.
func New(files fs.FS, included ...*Catalog) *Catalog {
	c := &Catalog{included: included}
	c.loaded = sync.OnceValue(func() *contents { return load(files) })
	c.phrases = sync.OnceValue(c.distinctivePhrases)
	return c
}

func load(files fs.FS) *contents {
	entries, err := readEntries(files)
	if err != nil {
		panic(fmt.Errorf("locale: %w", err))
	}
	bundle := i18n.NewBundle(language.English)
	chinese := language.MustParse(Chinese)
	for code, entry := range entries {
		bundle.MustAddMessages(language.English, entry.English.message(code))
		bundle.MustAddMessages(chinese, entry.Chinese.message(code))
	}
	return &contents{
		entries: entries,
		english: i18n.NewLocalizer(bundle, English),
		chinese: i18n.NewLocalizer(bundle, Chinese),
	}
}

// owner returns the catalog that defines a code: this one, an included one, or nil.
func (c *Catalog) owner(code Code) *Catalog {
	if _, defined := c.loaded().entries[code]; defined {
		return c
	}
	for _, included := range c.included {
		if owner := included.owner(code); owner != nil {
			return owner
		}
	}
	return nil
}

// English returns a text in English, as it travels on the wire.
func (c *Catalog) English(code Code, args ...any) string {
	return c.In(English, code, args...)
}

// In returns a text with its blanks filled. A language other than Chinese gets English, and a code that is not
// known stands for itself. The first int among the arguments picks the plural form. An argument that is
// Translatable is put into the same language. Without arguments, a percent sign is only a percent sign.
func (c *Catalog) In(language string, code Code, args ...any) string {
	owner := c.owner(code)
	if owner == nil {
		return string(code)
	}
	format := owner.loaded().format(language, code, args)
	if len(args) == 0 {
		return format
	}
	return fmt.Sprintf(format, translateArguments(language, args)...)
}

func (c *contents) format(language string, code Code, args []any) string {
	localizer := c.english
	if language == Chinese {
		localizer = c.chinese
	}
	request := &i18n.LocalizeConfig{MessageID: string(code), TemplateParser: template.IdentityParser{}}
	if c.entries[code].English.One != "" {
		request.PluralCount = firstCount(args)
	}
	// Localize cannot fail here: readEntries has checked that the text exists in both languages.
	format, _ := localizer.Localize(request)
	return format
}

func firstCount(args []any) any {
	for _, arg := range args {
		switch arg := arg.(type) {
		case int, int64:
			return arg
		case Count:
			return int64(arg)
		}
	}
	return nil
}

func translateArguments(language string, args []any) []any {
	translated := make([]any, len(args))
	for i, arg := range args {
		translated[i] = arg
		if text, ok := arg.(Translatable); ok {
			translated[i] = text.In(language)
		}
	}
	return translated
}
