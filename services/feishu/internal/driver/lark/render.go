package lark

import (
	"regexp"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/im/markdown"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
)

const (
	// A request may have 30 KB, which the text shares with the card around it and its buttons.
	maxTextBytes = 24_000
	maxTables    = 3
	// answerElement is the element_id of a card's text.
	answerElement = "answer"
)

// unsupported lists text that Feishu would refuse or act on. What is left that looks like an image
// must name an upload, and a tag such as <at id=all> would notify a whole group. A zero-width space disarms both.
var unsupported = []markdown.Rule{
	{Find: regexp.MustCompile(`!\[`), Replace: "!\u200b["},
	{Find: regexp.MustCompile(`(?i)<(/?(?:` + activeTags + `)[\s>/])`), Replace: "<\u200b$1"},
}

const activeTags = "at|a|font|link|person|text_tag|number_tag|local_datetime|audio|raw"

// wireBytes is the size of a text in a request, where it is a JSON string inside a JSON string.
func wireBytes(s string) int {
	n := len(s)
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			n += 3
		case r == '\n' || r == '\t' || r == '\r':
			n += 2
		case r < ' ' || r == '<' || r == '>' || r == '&' || r == '\u2028' || r == '\u2029':
			n += 6
		}
	}
	return n
}

// Split implements platform.Account.
func (*app) Split(source string) (parts []markdown.Text) {
	source = markdown.Rewrite(markdown.Portable(source, markdown.Platform{}), unsupported...)
	for _, part := range markdown.Split(source, maxTextBytes, wireBytes) {
		from := 0
		tables := markdown.Tables(part.Body)
		for i := maxTables; i < len(tables); i += maxTables {
			at := introduction(part.Body, tables[i])
			parts = append(parts, markdown.Text{Body: strings.TrimRight(part.Body[from:at], "\n")})
			from = at
		}
		parts = append(parts, markdown.Text{Body: part.Body[from:]})
	}
	return parts
}

// introduction returns the offset of the lone line of prose above a table, or else that of the table.
func introduction(text string, table int) int {
	before := strings.TrimRight(text[:table], "\n")
	line := strings.LastIndexByte(before, '\n') + 1
	if strings.HasSuffix(before[:line], "\n\n") && !strings.ContainsAny(before[line:], "|`") {
		return line
	}
	return table
}

type card struct {
	Schema string     `json:"schema"`
	Config cardConfig `json:"config"`
	Body   struct {
		Elements []element `json:"elements"`
	} `json:"body"`
}

type cardConfig struct {
	Streaming bool `json:"streaming_mode"`
	// Summary is what the list of chats shows.
	Summary *label `json:"summary,omitempty"`
}

type element struct {
	Tag       string     `json:"tag"`
	ID        string     `json:"element_id,omitempty"`
	Content   string     `json:"content,omitempty"`
	Type      string     `json:"type,omitempty"`
	Text      *label     `json:"text,omitempty"`
	Behaviors []behavior `json:"behaviors,omitempty"`
	FlexMode  string     `json:"flex_mode,omitempty"`
	Width     string     `json:"width,omitempty"`
	Columns   []element  `json:"columns,omitempty"`
	Elements  []element  `json:"elements,omitempty"`
}

type label struct {
	Tag     string `json:"tag,omitempty"`
	Content string `json:"content"`
}

type behavior struct {
	Type  string      `json:"type"`
	Value buttonValue `json:"value"`
}

func finished(text string) cardConfig {
	plain := markdown.Render(text[:min(len(text), 400)]).Body
	opening := []rune(strings.Join(strings.Fields(plain), " "))
	return cardConfig{Summary: &label{Content: string(opening[:min(len(opening), 60)])}}
}

func cardJSON(config cardConfig, text string, buttons []platform.Button) string {
	c := card{Schema: "2.0", Config: config}
	c.Body.Elements = []element{{Tag: "markdown", ID: answerElement, Content: text}}
	row := element{Tag: "column_set", FlexMode: "flow"}
	for _, b := range buttons {
		button := element{
			Tag:       "button",
			Type:      "default",
			Text:      &label{Tag: "plain_text", Content: b.Label},
			Behaviors: []behavior{{Type: "callback", Value: buttonValue{b.Data}}},
		}
		row.Columns = append(row.Columns, element{Tag: "column", Width: "auto", Elements: []element{button}})
	}
	if len(buttons) > 0 {
		c.Body.Elements = append(c.Body.Elements, row)
	}
	return jsonText(c)
}

// postJSON makes a post of one node: "md" is rendered, and "text" is shown as it is.
func postJSON(tag, text string) string {
	type node struct {
		Tag  string `json:"tag"`
		Text string `json:"text"`
	}
	var p struct {
		Post struct {
			Rows [][]node `json:"content"`
		} `json:"zh_cn"`
	}
	p.Post.Rows = [][]node{{{tag, text}}}
	return jsonText(p)
}
