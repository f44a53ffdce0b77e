package console

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"golang.org/x/text/language"
)

// maxAcceptLanguageBytes bounds how much of the header Accept-Language is parsed.
const maxAcceptLanguageBytes = 512

// chooseLanguage takes the user's choice, or else the first of the browser's languages that we have.
func (v *visit) chooseLanguage() string {
	if v.user.Language == core.English || v.user.Language == core.Chinese {
		return v.user.Language
	}
	header := core.Clip(v.r.Header.Get("Accept-Language"), maxAcceptLanguageBytes)
	tags, _, _ := language.ParseAcceptLanguage(header) // a malformed header names no language
	for _, tag := range tags {
		base, _ := tag.Base()
		switch base.String() {
		case "zh":
			return core.Chinese
		case "en":
			return core.English
		}
	}
	return core.English
}

// t returns a text of the catalog in the user's language.
func (v *visit) t(code locale.Code, args ...any) string {
	return texts.In(v.language, code, args...)
}

// explain puts an error in the user's language, as a sentence.
func (v *visit) explain(err error) string {
	shown := core.Shown(err)
	if shown.Kind == core.Internal {
		return v.t("ui.common.server_failed")
	}
	text := shown.In(v.language)
	if v.language != core.English || startsWithBlank(shown.Code) {
		return text // it may start with a name, whose letter case counts
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

func startsWithBlank(code locale.Code) bool {
	entry, _ := texts.Catalog.Entry(code)
	return strings.HasPrefix(entry.English.Other, "%")
}

// fromCard translates a title, a label or another text of a connector's Card. The card may be nil.
func (v *visit) fromCard(card *protocol.Card, text string) string {
	if card == nil {
		return text
	}
	return card.Translate(v.language, text)
}

// reason translates finished English: the error of a call, or what a connector, or the server about it, gave as
// a reason. The card may be nil. What a target said stays in its own language.
func (v *visit) reason(card *protocol.Card, text string) string {
	if v.language != core.Chinese {
		return v.fromCard(card, text)
	}
	var translations map[string]string
	if card != nil {
		translations = card.Translations[v.language]
	}
	return texts.Catalog.Translate(v.language, translations, text)
}

// fromConnector is reason for a connector that is known by its id.
func (v *visit) fromConnector(id core.ConnectorID, text string) string {
	return v.reason(v.services.Connections.Card(id), text)
}

// connectorProblem translates an error that only passes on a connector's reason, with the help of its Card.
func (v *visit) connectorProblem(id core.ConnectorID, err error) error {
	problem, ok := errors.AsType[*core.Error](err)
	if !ok || problem.Code != "connector.refused" {
		return err
	}
	return core.NewError(problem.Kind, "connector.refused", v.fromConnector(id, problem.Error()))
}
