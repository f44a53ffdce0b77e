package core

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Modifiers is a set of held keys, with the bit values of the DevTools protocol.
type Modifiers int64

// The modifier keys.
const (
	Alt Modifiers = 1 << iota
	Control
	Meta
	Shift
)

// Key is one stroke, in the terms of a KeyboardEvent.
type Key struct {
	Name, Code string
	KeyCode    int64
	// Text is what the stroke types, if anything.
	Text      string
	Modifiers Modifiers
}

var modifierNames = map[string]Modifiers{
	"alt": Alt, "option": Alt,
	"control": Control, "ctrl": Control,
	"meta": Meta, "cmd": Meta, "command": Meta,
	"shift": Shift,
}

var keyAliases = map[string]string{
	"return": "enter",
	"esc":    "escape",
	"del":    "delete",
	"up":     "arrowup",
	"down":   "arrowdown",
	"left":   "arrowleft",
	"right":  "arrowright",
}

var namedKeys = func() map[string]Key {
	keys := map[string]Key{
		"enter": {Name: "Enter", Code: "Enter", KeyCode: 13, Text: "\r"},
		"space": {Name: " ", Code: "Space", KeyCode: 32, Text: " "},
	}
	codes := map[string]int64{
		"Backspace": 8, "Tab": 9, "Escape": 27, "Delete": 46,
		"PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
	}
	for n := 1; n <= 12; n++ {
		codes["F"+strconv.Itoa(n)] = int64(111 + n)
	}
	for name, code := range codes {
		keys[strings.ToLower(name)] = Key{Name: name, Code: name, KeyCode: code}
	}
	for alias, name := range keyAliases {
		keys[alias] = keys[name]
	}
	return keys
}()

// ParseKey reads a stroke such as "Enter", "a" or "Ctrl+Shift+Left", in any letter case.
func ParseKey(text string) (Key, error) {
	if text == " " {
		text = "space"
	}
	var held Modifiers
	name := strings.TrimSpace(text)
	for {
		first, rest, ok := strings.Cut(name, "+")
		m := modifierNames[strings.ToLower(strings.TrimSpace(first))]
		if !ok || m == 0 {
			break
		}
		held |= m
		name = strings.TrimSpace(rest)
	}
	key, named := namedKeys[strings.ToLower(strings.NewReplacer(" ", "", "_", "").Replace(name))]
	if !named {
		r, size := utf8.DecodeRuneInString(name)
		if size != len(name) || r == utf8.RuneError || !unicode.IsPrint(r) {
			return Key{}, Invalid("key.unknown", text)
		}
		key = characterKey(r, held)
	}
	if key.Code == "KeyV" && held&(Control|Meta) != 0 {
		return Key{}, Invalid("key.paste")
	}
	key.Modifiers = held
	if held&^Shift != 0 {
		key.Text = ""
	}
	return key, nil
}

func characterKey(r rune, held Modifiers) Key {
	switch {
	case held&Shift != 0:
		r = unicode.ToUpper(r)
	case held != 0:
		r = unicode.ToLower(r)
	}
	key := Key{Name: string(r), Text: string(r)}
	switch upper := unicode.ToUpper(r); {
	case r < utf8.RuneSelf && upper >= 'A' && upper <= 'Z':
		key.Code = "Key" + string(upper)
		key.KeyCode = int64(upper)
	case r >= '0' && r <= '9':
		key.Code = "Digit" + string(r)
		key.KeyCode = int64(r)
	}
	return key
}

// String spells the stroke so that ParseKey reads it back.
func (k Key) String() string {
	var b strings.Builder
	for i, name := range []string{"Alt+", "Control+", "Meta+", "Shift+"} {
		if k.Modifiers&(1<<i) != 0 {
			b.WriteString(name)
		}
	}
	if k.Code == "Space" {
		return b.String() + k.Code
	}
	return b.String() + k.Name
}
