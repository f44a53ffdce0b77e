package console

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/nicksnyder/go-i18n/v2/i18n/template"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"golang.org/x/text/language"
)

// locales has a file for each subject, which maps an English text, which is also its id, to its translation.
// Both are fmt formats.
//
//go:embed locales/zh-CN/*.json
var locales embed.FS

var chinese, localizers = loadLanguages()

func loadLanguages() (map[string]string, map[string]*i18n.Localizer) {
	texts := map[string]string{}
	names, _ := fs.Glob(locales, "locales/zh-CN/*.json")
	for _, name := range names {
		data, _ := locales.ReadFile(name)
		if err := json.Unmarshal(data, &texts); err != nil {
			panic(err) // the files are part of the program
		}
	}
	bundle := i18n.NewBundle(language.English)
	for id, text := range texts {
		bundle.MustAddMessages(language.MustParse(core.Chinese), &i18n.Message{ID: id, Other: text})
	}
	return texts, map[string]*i18n.Localizer{
		core.English: i18n.NewLocalizer(bundle, core.English),
		core.Chinese: i18n.NewLocalizer(bundle, core.Chinese),
	}
}

// chooseLanguage takes the user's choice, or else the first of the browser's languages that we have.
func (v *visit) chooseLanguage() string {
	if localizers[v.user.Language] != nil {
		return v.user.Language
	}
	tags, _, _ := language.ParseAcceptLanguage(core.Clip(v.r.Header.Get("Accept-Language"), 512))
	for _, tag := range tags {
		switch base, _ := tag.Base(); base.String() {
		case "zh":
			return core.Chinese
		case "en":
			return core.English
		}
	}
	return core.English
}

// msg marks a text that is translated later, so that the test of the translations finds it.
func msg(text string) string { return text }

func (v *visit) localize(m *i18n.Message, count any) string {
	// A text without a translation comes back in English, with an error.
	text, _ := localizers[v.language].Localize(&i18n.LocalizeConfig{DefaultMessage: m, PluralCount: count, TemplateParser: template.IdentityParser{}})
	return text
}

// t translates a text, and fills in its arguments.
func (v *visit) t(text string, args ...any) string {
	translated := v.localize(&i18n.Message{ID: text, Other: text}, nil)
	if len(args) == 0 {
		return translated
	}
	return fmt.Sprintf(translated, args...)
}

// n is t for a text about a number of things. Its id is the plural.
func (v *visit) n(count int, one, other string) string {
	return fmt.Sprintf(v.localize(&i18n.Message{ID: other, One: one, Other: other}, count), count)
}

// fromCard translates a connector's own text.
func (v *visit) fromCard(card *protocol.Card, text string) string {
	if card == nil {
		return text
	}
	return card.Translate(v.language, text)
}

// explain puts an error in the user's language. Only a core.Error has a text that may be shown.
func (v *visit) explain(err error) string {
	e, ok := errors.AsType[*core.Error](err)
	if !ok || e.Kind == core.Internal {
		return v.t("Something went wrong on the server. Its log has the reason.")
	}
	text := v.t(e.Format, e.Args...)
	if whole := v.t(e.Error()); whole != e.Error() {
		text = whole // some arguments are words, such as an approval's status
	}
	if strings.HasPrefix(e.Format, "%") {
		return text // it may start with a name, whose letter case counts
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
