package feishutest

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"
)

const streamingLife = 10 * time.Minute

type card struct {
	elements  []element // the markdown ones
	buttons   []button
	streaming bool
	opened    time.Time
	sequence  int32
	sent      bool
	rate      limiter
}

type element struct {
	Tag       string
	ID        string `json:"element_id"`
	Content   string
	Text      struct{ Tag, Content string }
	Behaviors []struct {
		Type  string
		Value object
	}
	Columns, Elements []element
}

type button struct {
	label string
	value object
}

var (
	fenced    = regexp.MustCompile("(?ms)^ *```.*?(^ *```|\\z)|`[^`\n]*`")
	tableRule = regexp.MustCompile(`(?m)^ *\|? *:?-+:? *(\| *:?-+:? *)+\|? *$`)
	image     = regexp.MustCompile(`!\[[^\]]*\]\(([^)]*)\)`)
)

// badImage reports an image that is named by something other than an image_key.
func badImage(markdown string) bool {
	return slices.ContainsFunc(image.FindAllStringSubmatch(fenced.ReplaceAllString(markdown, ""), -1),
		func(m []string) bool { return !strings.HasPrefix(m[1], "img_") })
}

func contentProblem(markdown string, rules Rules) string {
	switch {
	case len(tableRule.FindAllString(fenced.ReplaceAllString(markdown, ""), -1)) > rules.MaxTables:
		return "ErrCode: 11310; ErrMsg: card table number over limit"
	case badImage(markdown):
		return "ErrCode: 200570; ErrMsg: card contains invalid image keys"
	}
	return ""
}

func (c *card) text() string {
	var texts []string
	for _, e := range c.elements {
		texts = append(texts, e.Content)
	}
	return strings.Join(texts, "\n")
}

// load replaces the card's content, unless it has a problem.
func (c *card) load(data string, rules Rules) (problem string) {
	var doc struct {
		Schema string
		Config struct {
			Streaming bool `json:"streaming_mode"`
		}
		Body struct{ Elements []element }
	}
	if json.Unmarshal([]byte(data), &doc) != nil || doc.Schema != "2.0" || len(doc.Body.Elements) == 0 {
		return "ErrCode: 200621; ErrMsg: parse card json err"
	}
	var next card
	for queue := doc.Body.Elements; len(queue) > 0; {
		e := queue[0]
		queue = slices.Concat(e.Columns, e.Elements, queue[1:])
		switch {
		case e.Tag == "markdown":
			next.elements = append(next.elements, e)
		case e.Tag == "button" && e.Text.Tag == "plain_text" &&
			len(e.Behaviors) == 1 && e.Behaviors[0].Type == "callback":
			next.buttons = append(next.buttons, button{e.Text.Content, e.Behaviors[0].Value})
		case e.Tag != "column_set" && e.Tag != "column":
			return "ErrCode: 200861; ErrMsg: unsupported tag " + e.Tag
		}
	}
	problem = contentProblem(next.text(), rules)
	if problem == "" {
		c.elements = next.elements
		c.buttons = next.buttons
		c.streaming = doc.Config.Streaming
	}
	return problem
}

func (a *App) createCard(c *call) answer {
	var r struct{ Type, Data string }
	made := &card{opened: a.s.now()}
	id := newID("7")
	switch {
	case !c.decode(&r) || r.Type != "card_json":
		return refuse(10002, "Your request contains an invalid request parameter.")
	case len(r.Data) > maxCardBytes:
		return refuse(200860, "Card content exceeds limit.")
	}
	if problem := made.load(r.Data, a.s.rules); problem != "" {
		return refuse(230099, problem)
	}
	a.cards[id] = made
	return ok(object{"card_id": id})
}

type cardChange struct {
	Sequence          int32
	Content, Settings string
}

// changeCard makes the checks that all changes share.
func (a *App) changeCard(c *call, apply func(*card, cardChange) answer) answer {
	var r cardChange
	target := a.cards[c.PathValue("id")]
	switch {
	case !c.decode(&r) || target == nil:
		return refuse(200740, "The card entity does not exist.")
	case !target.rate.allow(a.s.rules.CardCallsPerSecond):
		return refuse(99991400, "request trigger frequency limit")
	case r.Sequence <= target.sequence:
		return refuse(300317, "The sequence number for operating on the card did not increment consecutively.")
	case a.s.rules.Audit != "" && strings.Contains(string(c.body), a.s.rules.Audit):
		return refuse(230028, "The messages do NOT pass the audit.")
	}
	target.sequence = r.Sequence
	return apply(target, r)
}

func (a *App) cardContent(c *call) answer {
	return a.changeCard(c, func(target *card, r cardChange) answer {
		i := slices.IndexFunc(target.elements, func(e element) bool { return e.ID == c.PathValue("element") })
		switch problem := contentProblem(r.Content, a.s.rules); {
		case !target.streaming:
			return refuse(300309, "streaming mode is closed")
		case a.s.now().Sub(target.opened) > streamingLife:
			target.streaming = false
			return refuse(200850, "card streaming timeout")
		case i < 0 || r.Content == "":
			return refuse(300313, "Failed to update element properties.")
		case len(r.Content) > maxCardBytes:
			return refuse(200860, "Card content exceeds limit.")
		case problem != "":
			return refuse(230099, problem)
		}
		target.elements[i].Content = r.Content
		return ok(object{})
	})
}

func (a *App) cardSettings(c *call) answer {
	return a.changeCard(c, func(target *card, r cardChange) answer {
		var settings struct {
			Config struct {
				Streaming *bool `json:"streaming_mode"`
			}
		}
		if json.Unmarshal([]byte(r.Settings), &settings) != nil {
			return refuse(10002, "Your request contains an invalid request parameter.")
		}
		if on := settings.Config.Streaming; on != nil {
			target.streaming = *on
			target.opened = a.s.now()
		}
		return ok(object{})
	})
}
