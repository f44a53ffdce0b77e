package driver

import (
	"embed"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/locale"
)

//go:embed texts
var textFiles embed.FS

// Texts is the connector's catalog.
var Texts = locale.New(textFiles)

// Fail makes a failure with a reason from the catalog.
func Fail(kind platform.Kind, code locale.Code, args ...any) error {
	return platform.Fail(kind, Texts.Text(code, args...))
}

// Advise is Fail for a reason that also names the step that mends it.
func Advise(kind platform.Kind, code locale.Code, args ...any) error {
	return platform.FailWithAdvice(kind, Texts.Text(code, args...))
}
