package lark

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
)

// maxAttachments bounds the files of one message.
const maxAttachments = 50

// reader turns the content of one message into text and attachments.
type reader struct {
	messageID string
	// mentions gives the text for each placeholder. That of the bot is empty.
	mentions    map[string]string
	attachments []platform.Attachment
}

// resource is the Ref of an attachment. A user's file can be fetched only through its message.
type resource struct {
	Message string `json:"message"`
	Key     string `json:"key"`
	Type    string `json:"type"`
}

// node is the content of a simple message, or a piece of a post.
type node struct {
	Tag        string `json:"tag"`
	Text       string `json:"text"`
	Href       string `json:"href"`
	UserID     string `json:"user_id"`
	UserName   string `json:"user_name"`
	ImageKey   string `json:"image_key"`
	FileKey    string `json:"file_key"`
	FileName   string `json:"file_name"`
	Language   string `json:"language"`
	Emoji      string `json:"emoji_type"`
	Transcript string `json:"speech_to_text"`
}

type post struct {
	Title    string   `json:"title"`
	Rows     [][]node `json:"content"`
	Markdown [][]node `json:"content_v2"`
}

// read also reports whether the text is other than what the sender typed.
func (r *reader) read(kind, content string) (text string, indirect bool) {
	var n node
	_ = json.Unmarshal([]byte(content), &n)
	switch kind {
	case "text":
		return strings.TrimSpace(r.resolve(n.Text)), false
	case "post":
		return strings.TrimSpace(r.post(content)), false
	case "image":
		r.attach("image", n.ImageKey, "image", "")
	case "file":
		r.attach("file", n.FileKey, cmp.Or(n.FileName, "file"), "")
	case "media":
		r.attach("file", n.FileKey, cmp.Or(n.FileName, "video.mp4"), "video/mp4")
	case "audio":
		r.attach("file", n.FileKey, "voice.opus", "audio/ogg")
		return n.Transcript, n.Transcript != ""
	}
	if len(r.attachments) > 0 {
		return "", false
	}
	return fmt.Sprintf("[A message of type %.40q, which the bot cannot read.]", kind), true
}

func (r *reader) attach(kind, key, name, mimeType string) {
	if key != "" && len(r.attachments) < maxAttachments {
		ref := jsonText(resource{r.messageID, key, kind})
		r.attachments = append(r.attachments, platform.Attachment{Ref: ref, Name: name, MIMEType: mimeType})
	}
}

var placeholder = regexp.MustCompile(`@_(user_\d+|all) ?`)

// resolve puts names in place of placeholders.
func (r *reader) resolve(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		key := strings.TrimSuffix(found, " ")
		switch name, known := r.mentions[key]; {
		case key == "@_all":
			return "@all" + found[len(key):]
		case !known:
			return found
		case name == "":
			return ""
		default:
			return name + found[len(key):]
		}
	})
}

func (r *reader) post(content string) string {
	var in struct {
		post
		Chinese  post `json:"zh_cn"`
		English  post `json:"en_us"`
		Japanese post `json:"ja_jp"`
	}
	_ = json.Unmarshal([]byte(content), &in)
	for _, p := range []post{in.post, in.Chinese, in.English, in.Japanese} {
		// Where a post has both forms, they say the same.
		if len(p.Rows) == 0 {
			p.Rows = p.Markdown
		}
		if len(p.Rows) == 0 && p.Title == "" {
			continue
		}
		lines := []string{p.Title}
		for _, row := range p.Rows {
			var line strings.Builder
			for _, n := range row {
				line.WriteString(r.node(n))
			}
			lines = append(lines, line.String())
		}
		return strings.Join(lines, "\n")
	}
	return ""
}

func (r *reader) node(n node) string {
	switch n.Tag {
	case "a":
		if n.Text == "" || n.Text == n.Href {
			return n.Href
		}
		return "[" + n.Text + "](" + n.Href + ")"
	case "at":
		if name, known := r.mentions[n.UserID]; known {
			return name
		}
		return "@" + cmp.Or(n.UserName, strings.TrimPrefix(n.UserID, "@_"))
	case "img":
		r.attach("image", n.ImageKey, "image", "")
	case "media":
		r.attach("file", n.FileKey, cmp.Or(n.FileName, "video.mp4"), "video/mp4")
	case "code_block":
		fence := "```"
		for strings.Contains(n.Text, fence) {
			fence += fence
		}
		return fence + strings.ToLower(n.Language) + "\n" + strings.TrimSuffix(n.Text, "\n") + "\n" + fence
	case "emotion":
		return "[" + n.Emoji + "]"
	case "hr":
		return "---"
	case "md":
		return r.resolve(n.Text)
	}
	return n.Text
}
