package settings

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"go.yaml.in/yaml/v3"
)

// maxNodes bounds the work that aliases can multiply.
const maxNodes = 1_000_000

const quoted = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle

type decoder struct {
	dir      string
	warnings []string
	nodes    int
}

type pair struct {
	name  string
	line  int
	value *yaml.Node
}

// fieldSet holds fields by key. A key has several when the kit and a service both read it.
type fieldSet map[string][]reflect.Value

func collectFields(v reflect.Value, into fieldSet) {
	for i := range v.NumField() {
		field := v.Type().Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case field.Anonymous && field.Type.Kind() == reflect.Struct:
			collectFields(v.Field(i), into)
		case name != "" && name != "-":
			into[name] = append(into[name], v.Field(i))
		}
	}
}

func (d *decoder) resolve(n *yaml.Node) (*yaml.Node, error) {
	d.nodes++
	if d.nodes > maxNodes {
		return nil, fmt.Errorf("line %d: aliases repeat without end", n.Line)
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias, nil
	}
	return n, nil
}

// pairs lists a mapping's entries under their normal names, merged ones first.
func (d *decoder) pairs(n *yaml.Node, where string) ([]pair, error) {
	n, err := d.resolve(n)
	if err != nil || n.Tag == "!!null" {
		return nil, err
	}
	if n.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: %s must be a section of key: value lines", n.Line, where)
	}
	var merged, own []pair
	for entry := range slices.Chunk(n.Content, 2) {
		key, value := entry[0], entry[1]
		if key.Tag == "!!merge" {
			more, err := d.merge(value, where)
			if err != nil {
				return nil, err
			}
			merged = append(more, merged...)
			continue
		}
		name := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(key.Value)))
		if i := slices.IndexFunc(own, func(p pair) bool { return p.name == name }); i >= 0 {
			return nil, fmt.Errorf("line %d: %s is already set on line %d", key.Line, name, own[i].line)
		}
		own = append(own, pair{name, key.Line, value})
	}
	return append(merged, own...), nil
}

// merge lists the entries that a "<<" key brings in. Those of earlier sources come last, so they win.
func (d *decoder) merge(value *yaml.Node, where string) ([]pair, error) {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	d.nodes += 100 // a mapping that merges itself must end before the stack does
	var merged []pair
	for _, source := range sources {
		more, err := d.pairs(source, where)
		if err != nil {
			return nil, err
		}
		d.nodes += len(more)
		merged = append(more, merged...)
	}
	return merged, nil
}

func (d *decoder) fields(n *yaml.Node, where string, fields fieldSet) error {
	pairs, err := d.pairs(n, where)
	if err != nil {
		return err
	}
	for _, p := range pairs {
		if fields[p.name] == nil {
			// In {api_key:abc} the missing space makes the secret part of the key.
			name, _, _ := strings.Cut(p.name, ":")
			d.warnings = append(d.warnings, fmt.Sprintf("line %d: unknown key %s.%s is ignored", p.line, where, name))
		}
		for _, field := range fields[p.name] {
			if err := d.value(p.value, where+"."+p.name, field); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decoder) value(n *yaml.Node, where string, v reflect.Value) error {
	// YAML reads !abc as a tag and &abc as an anchor, which would leave a secret silently empty.
	empty := n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&quoted == 0
	if empty && (n.Anchor != "" || !strings.HasPrefix(n.Tag, "!!")) {
		return fmt.Errorf("line %d: %s starts with ! or &, so it needs quotes", n.Line, where)
	}
	n, err := d.resolve(n)
	if err != nil || n.Tag == "!!null" {
		return err
	}
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(n, where, v.Elem())
	case v.Kind() == reflect.Struct:
		if line := v.FieldByName("Line"); line.IsValid() && line.CanInt() {
			line.SetInt(int64(n.Line)) // lets a service's own checks name the line
		}
		fields := fieldSet{}
		collectFields(v, fields)
		return d.fields(n, where, fields)
	case v.Kind() == reflect.Slice && n.Kind == yaml.SequenceNode:
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			if err := d.value(item, fmt.Sprintf("%s[%d]", where, i), v.Index(i)); err != nil {
				return err
			}
		}
		return nil
	case v.Kind() == reflect.Slice && n.Kind != yaml.ScalarNode:
		return fmt.Errorf("line %d: %s must be a list, each item starting with \"- \"", n.Line, where)
	case n.Kind != yaml.ScalarNode:
		return fmt.Errorf("line %d: %s must be a single value", n.Line, where)
	}
	text := strings.TrimSpace(n.Value)
	if v.Type() == reflect.TypeFor[secret.Value]() && n.Style&quoted != 0 && !strings.HasSuffix(where, "api_key") {
		text = n.Value // a quoted passphrase may really end in a space; a header value cannot
	}
	if err := d.scalar(text, v); err != nil {
		return fmt.Errorf("line %d: %s %w", n.Line, where, err)
	}
	return nil
}

func (d *decoder) scalar(text string, v reflect.Value) error {
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.scalar(text, v.Elem())
	case v.Type() == reflect.TypeFor[Path]() && text != "" && !filepath.IsAbs(text):
		v.SetString(filepath.Join(d.dir, text))
	case v.Kind() == reflect.String:
		v.SetString(text)
	case text == "":
	case v.Kind() == reflect.Bool:
		text = strings.ToLower(text)
		on := slices.Contains([]string{"true", "yes", "on", "1"}, text)
		if !on && !slices.Contains([]string{"false", "no", "off", "0"}, text) {
			return errors.New("must be true or false")
		}
		v.SetBool(on)
	case v.CanInt():
		n, err := strconv.ParseInt(strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), ".0"), 10, 64)
		if err != nil || v.OverflowInt(n) {
			return errors.New("must be a whole number")
		}
		v.SetInt(n)
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return errors.New("must be a number")
		}
		v.SetFloat(f)
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.String:
		v.SetZero()
		for item := range strings.SplitSeq(text, ",") {
			item = strings.TrimSpace(item)
			if item != "" {
				v.Set(reflect.Append(v, reflect.ValueOf(item).Convert(v.Type().Elem())))
			}
		}
	default:
		return errors.New("must be a list or a section in the config file")
	}
	return nil
}
