package imtest

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/phrase"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// CardIsTranslated fails the test for each text of a Card's tools and flows that has no Chinese.
func CardIsTranslated(t testing.TB, card *protocol.Card) {
	t.Helper()
	if len(card.Tools) == 0 || len(card.AuthFlows) == 0 {
		t.Fatal("the Card has no tool or no flow")
	}
	texts := []string{card.Connector.Description}
	for _, tool := range card.Tools {
		var schema struct {
			Properties map[string]struct{ Description string }
		}
		must(t, json.Unmarshal(tool.InputSchema, &schema))
		texts = append(texts, tool.Title, tool.Description)
		for _, argument := range schema.Properties {
			texts = append(texts, argument.Description)
		}
	}
	for _, flow := range card.AuthFlows {
		texts = append(texts, flow.Title, flow.Description)
		texts = append(texts, flow.Steps...)
		for _, field := range flow.Fields {
			texts = append(texts, field.Label, field.HelpText)
		}
	}
	for _, text := range texts {
		if text != "" && card.Translations["zh-CN"][text] == "" {
			t.Errorf("there is no Chinese for %q", text)
		}
	}
}

var (
	sentence  = regexp.MustCompile(`^[A-Za-z%][^\n\p{Han}]* [^\n\p{Han}]*[a-z]{2}[^\n\p{Han}]*$`)
	verb      = regexp.MustCompile(`%[.0-9]*[a-z]`)
	separator = regexp.MustCompile(`[:;] `)
	// The texts in these calls go to the log, are in both languages already, or are only compared.
	otherCalls = []string{"warn", "Info", "Warn", "Phrase", "say", "says", "Contains", "Set", "Format", "MustCompile"}
	// These functions check settings, for an admin's terminal, or make the texts that CardIsTranslated sees.
	otherFunctions = []string{"check", "sendSpec"}
)

// SourceIsTranslated fails the test for each sentence in some Go files that has no Chinese, whole or piece by
// piece. The files are given as patterns. Label is the platform's name, and except lists what no user reads.
func SourceIsTranslated(t testing.TB, chinese map[string]string, label string, patterns []string, except ...string) {
	t.Helper()
	known := func(format string) bool {
		_, asNumber := phrase.Lookup(chinese, verb.ReplaceAllString(format, "7"))
		_, asLabel := phrase.Lookup(chinese, verb.ReplaceAllString(format, label))
		return asNumber || asLabel || verb.ReplaceAllString(format, "") == ""
	}
	for _, text := range sentences(t, patterns) {
		if known(text) || slices.Contains(except, text) {
			continue
		}
		for _, piece := range separator.Split(text, -1) {
			if !known(piece) {
				t.Errorf("there is no Chinese for %q, in %q", piece, text)
			}
		}
	}
}

func sentences(t testing.TB, patterns []string) (found []string) {
	t.Helper()
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			must(t, err)
			found = append(found, sentencesIn(file)...)
		}
	}
	return found
}

func sentencesIn(file *ast.File) (found []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.Field:
			return false
		case *ast.FuncDecl:
			return n.Recv != nil || !slices.Contains(otherFunctions, n.Name.Name)
		case *ast.CallExpr:
			return !slices.Contains(otherCalls, calledName(n))
		case ast.Expr:
			text, constant := constantText(n)
			if sentence.MatchString(strings.TrimPrefix(text, "; ")) {
				found = append(found, text)
			}
			return !constant
		}
		return true
	})
	return found
}

func calledName(call *ast.CallExpr) string {
	switch f := call.Fun.(type) {
	case *ast.Ident:
		return f.Name
	case *ast.SelectorExpr:
		return f.Sel.Name
	}
	return ""
}

// constantText reads a string literal, or a sum of them.
func constantText(e ast.Expr) (text string, constant bool) {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(e.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, leftIs := constantText(e.X)
		right, rightIs := constantText(e.Y)
		if leftIs && rightIs {
			return left + right, true
		}
	}
	return "", false
}
