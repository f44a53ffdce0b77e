// Package texts is the kit's catalog: the fixed reasons that a connector, a link or the network gives, in English
// and Chinese. They travel in English, and a host translates them by including Catalog in its own.
// It serves no HTTP, so any layer may import it.
package texts

import (
	"embed"

	"github.com/xagent-fleet/xagent/pkg/locale"
)

//go:embed texts
var files embed.FS

// Catalog holds the kit's texts.
var Catalog = locale.New(files)

// English returns a text of the kit, as it travels on the wire.
func English(code locale.Code, args ...any) string { return Catalog.English(code, args...) }

// Error makes an error from a text of the kit. It wraps each argument that is an error.
func Error(code locale.Code, args ...any) error { return Catalog.Error(code, args...) }
