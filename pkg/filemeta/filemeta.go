// Package filemeta finds a file that came from outside in its form, and settles its name and its type.
package filemeta

import (
	"cmp"
	"mime"
	"net/http"
	"path"
	"strings"
	"unicode"

	"github.com/xagent-fleet/xagent/pkg/usertext"
)

const maxNameBytes = 255

// CleanName keeps the last element of a name, without characters that hide or reorder others.
// A name of more than 255 bytes loses its middle, and keeps its extension.
func CleanName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.TrimSpace(strings.Map(dropInvisible, name))
	if len(name) > maxNameBytes {
		const tail = 16
		name = strings.ToValidUTF8(name[:maxNameBytes-tail], "") + strings.ToValidUTF8(name[len(name)-tail:], "")
	}
	if strings.Trim(name, ".") == "" {
		return "file"
	}
	return name
}

func dropInvisible(r rune) rune {
	if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || usertext.IsInvisibleMark(r) {
		return -1
	}
	return r
}

// GuessType returns the given MIME type if that says something, or else the one of the extension or the first bytes.
func GuessType(name, given string, head []byte) string {
	if kind, params, err := mime.ParseMediaType(given); err == nil && kind != "application/octet-stream" {
		return mime.FormatMediaType(kind, params)
	}
	return cmp.Or(mime.TypeByExtension(path.Ext(name)), http.DetectContentType(head))
}
