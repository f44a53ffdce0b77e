package builtin

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/charset"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const pageBytes = 16 << 10

type textPage struct {
	Text     string `json:"text"`
	Encoding string `json:"encoding,omitempty"`
	Note     string `json:"note,omitempty"`
	Next     int    `json:"next_offset,omitempty"`
}

// readText reads a page of a file in the named encoding, or else in the one that it seems to have.
func readText(content *io.SectionReader, encoding string, offset int) (textPage, error) {
	whole := func() io.Reader { return io.NewSectionReader(content, 0, content.Size()) }
	found, err := charsetOf(whole(), encoding)
	if err != nil {
		return textPage{}, err
	}
	page, err := readPage(found.Reader(whole()), 0) // the first page tells whether the file is text
	if err != nil {
		return textPage{}, err
	}
	if strings.Contains(page.Text, "\x00") || strings.HasPrefix(page.Text, "%PDF") {
		return textPage{}, core.WireError(protocol.CodeToolFailed, "call.not_a_text_file")
	}
	if offset > 0 {
		page, err = readPage(found.Reader(whole()), offset)
		if err != nil {
			return textPage{}, err
		}
	}
	page.Encoding = found.Name
	if !found.Sure || strings.Contains(page.Text, "\ufffd") {
		page.Note = fmt.Sprintf("This may not be %s. If the text looks wrong, read it again with another encoding, "+
			"such as gb18030, big5, windows-1252 or windows-1250.", found.Name)
	}
	return page, nil
}

func charsetOf(text io.Reader, encoding string) (charset.Charset, error) {
	if strings.TrimSpace(encoding) == "" {
		return charset.Detect(text)
	}
	found, err := charset.Named(encoding)
	if err != nil {
		return found, tool.Errorf(protocol.CodeInvalidArguments, "%v", err)
	}
	return found, nil
}

// readPage reads UTF-8 from an offset in bytes, and ends between characters.
func readPage(text io.Reader, offset int) (textPage, error) {
	_, err := io.CopyN(io.Discard, text, int64(offset))
	if err != nil && !errors.Is(err, io.EOF) {
		return textPage{}, err
	}
	data, err := io.ReadAll(io.LimitReader(text, pageBytes+1))
	if err != nil {
		return textPage{}, err
	}
	if len(data) <= pageBytes {
		return textPage{Text: string(data)}, nil
	}
	data = charset.WholeRunes(data[:pageBytes])
	return textPage{Text: string(data), Next: offset + len(data)}, nil
}
