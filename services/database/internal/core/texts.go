// Package core holds the database connector's texts. Its subpackage sqltext reads SQL.
package core

import (
	"embed"

	"github.com/xagent-fleet/xagent/pkg/locale"
)

//go:embed texts
var textFiles embed.FS

// Texts has the Card's texts and the connector's fixed reasons, in English and Chinese.
var Texts = locale.New(textFiles)
