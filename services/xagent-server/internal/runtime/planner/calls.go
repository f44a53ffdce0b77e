package planner

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// draft is a call whose fragments are still arriving.
type draft struct {
	id, name  string
	index     *int
	arguments []byte
	extra     json.RawMessage
	// doubtful means that the arguments may not be what the model wrote, even if they parse.
	doubtful bool
}

// whole reports whether the arguments are one complete JSON object.
func (d *draft) whole() bool {
	_, ok := parseArguments(d.arguments)
	return ok
}

func (d *draft) blank() bool { return len(bytes.TrimSpace(d.arguments)) == 0 }

// fragment is a piece of a call in a chat stream. Index is a pointer because a missing one is not 0.
type fragment struct {
	Index    *int
	ID       string
	Extra    json.RawMessage `json:"extra_content"`
	Function struct {
		Name      string
		Arguments json.RawMessage // a string of JSON text; some local servers send the object itself
	}
}

func (f fragment) text() string {
	var text string
	if json.Unmarshal(f.Function.Arguments, &text) != nil { // it is missing, or the object itself
		return string(f.Function.Arguments)
	}
	return text
}

func (a *answer) addFragment(f fragment) {
	text := f.text()
	d := a.owner(f, text)
	if d == nil {
		if f.Function.Name == "" && text == "" && f.ID == "" {
			return
		}
		d = &draft{index: f.Index}
		a.calls = append(a.calls, d)
	}
	if d.id == "" {
		d.id = f.ID
	}
	if d.name == "" {
		d.name = f.Function.Name
	}
	if present(f.Extra) {
		d.extra = f.Extra
	}
	d.arguments = append(d.arguments, text...)
}

// owner finds the call that a fragment continues, or nil if it starts one. Servers repeat ids, change them
// in mid-call and leave them out, and do the same with indexes.
func (a *answer) owner(f fragment, text string) *draft {
	d := a.newest(func(d *draft) bool {
		idComesLate := d.id == "" && !d.whole()
		return f.fitsIndex(d) && (f.ID == "" || f.ID == d.id || idComesLate)
	})
	// Arguments start with a brace. Any other text must go on with arguments that have begun.
	midArguments := text != "" && !strings.HasPrefix(text, "{")
	if midArguments && (d == nil || d.blank()) {
		if begun := a.begunCall(f); begun != nil {
			return begun
		}
	}
	if d == nil {
		return a.ownerOfStray(f, text)
	}
	if f.startsAfter(d, text) {
		return nil
	}
	return d
}

// fitsIndex reports whether the indexes allow that the fragment is a part of a call.
func (f fragment) fitsIndex(d *draft) bool {
	return f.Index == nil || d.index == nil || *f.Index == *d.index
}

// begunCall finds a call of the fragment's whose arguments have begun, and are not whole yet.
func (a *answer) begunCall(f fragment) *draft {
	return a.newest(func(d *draft) bool {
		sameID := f.ID != "" && f.ID == d.id
		namelessAtIndex := f.Function.Name == "" && f.fitsIndex(d)
		return (sameID || namelessAtIndex) && !d.blank() && !d.whole()
	})
}

// ownerOfStray places a fragment whose id and index do not agree on any call.
func (a *answer) ownerOfStray(f fragment, text string) *draft {
	switch {
	case f.Function.Name != "":
		return nil
	case f.ID == "":
		return a.newest(func(*draft) bool { return true })
	case text == "":
		return nil
	}
	return a.newest(func(d *draft) bool { return (f.ID == d.id || f.fitsIndex(d)) && !d.whole() })
}

// startsAfter reports whether the fragment starts a call of its own, though its id and index fit an earlier one.
func (f fragment) startsAfter(d *draft, text string) bool {
	named := f.Function.Name != ""
	if named && d.name != "" && f.Function.Name != d.name {
		return true
	}
	opensArguments := strings.HasPrefix(text, "{") && (named || f.ID != "")
	onlyNameTells := d.id == "" && f.Index == nil
	namesAgain := named && f.ID == "" && (text != "" || onlyNameTells)
	return (opensArguments || namesAgain) && d.whole()
}

func (a *answer) newest(matches func(*draft) bool) *draft {
	for _, d := range slices.Backward(a.calls) {
		if matches(d) {
			return d
		}
	}
	return nil
}

// withoutRepeats makes one call of the drafts that have one id and say the same, or of which one is the start
// of the other. Two whole calls that differ stay two, because some servers give every call the same id.
func withoutRepeats(drafts []*draft) []*draft {
	var kept []*draft
	for _, d := range drafts {
		i := slices.IndexFunc(kept, d.repeats)
		if i >= 0 {
			kept[i].absorb(d)
			continue
		}
		for _, k := range kept {
			if d.isTwinOf(k) && (!k.whole() || !d.whole()) { // they may be two halves of one call
				k.doubtful = true
				d.doubtful = true
			}
		}
		kept = append(kept, d)
	}
	return kept
}

// isTwinOf reports whether two drafts have one id, and do not name different tools.
func (d *draft) isTwinOf(other *draft) bool {
	namesAgree := d.name == other.name || d.name == "" || other.name == ""
	return d.id != "" && d.id == other.id && namesAgree
}

// repeats reports whether two drafts are twins, of which one says all that the other does.
func (d *draft) repeats(other *draft) bool {
	return d.isTwinOf(other) && (other.covers(d) || d.covers(other))
}

// covers reports whether d's arguments say all that the other's say.
func (d *draft) covers(other *draft) bool {
	start := bytes.TrimSpace(other.arguments)
	if string(start) == "{}" || bytes.HasPrefix(bytes.TrimSpace(d.arguments), start) {
		return !d.blank() || other.blank()
	}
	return d.whole() && other.whole() && reflect.DeepEqual(decoded(d.arguments), decoded(start))
}

// decoded reads valid JSON, and rounds no number.
func decoded(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// absorb completes a call with what its repeat has and it lacks.
func (d *draft) absorb(repeat *draft) {
	if !d.covers(repeat) {
		d.arguments = repeat.arguments
	}
	if d.name == "" {
		d.name = repeat.name
	}
	if d.extra == nil {
		d.extra = repeat.extra
	}
	d.doubtful = d.doubtful && repeat.doubtful
}

// call finishes a draft. One that must not run gets the reason, which the model reads as its result.
func (d *draft) call(tools []function, truncated bool) *pb.ToolCall {
	c := &pb.ToolCall{ToolId: clip(d.name, 256), Arguments: []byte(`{}`)}
	// A Skill names tools by their ids, so a model may too.
	i := slices.IndexFunc(tools, func(f function) bool { return f.name == d.name || f.id == d.name })
	if i >= 0 {
		c.ToolId = tools[i].id
	}
	arguments, ok := parseArguments(d.arguments)
	switch {
	case truncated:
		c.Invalid = texts.English("call.cut_off")
	case i < 0:
		c.Invalid = texts.English("call.tool_not_offered", c.ToolId)
	case d.doubtful, !ok && !d.blank():
		c.Invalid = texts.English("call.arguments_broken")
	default:
		c.Arguments = arguments
	}
	return c
}
