package core

import (
	"embed"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

//go:embed texts
var textFiles embed.FS

// Texts has the Card's texts and the connector's fixed reasons, in English and Chinese.
var Texts = locale.New(textFiles)

// Failure makes an error that users may read, with a text from the catalog.
func Failure(code protocol.Code, text locale.Code, args ...any) error {
	return &protocol.Error{Code: code, Message: Texts.English(text, args...)}
}
