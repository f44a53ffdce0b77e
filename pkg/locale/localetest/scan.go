package localetest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"

	"github.com/xagent-fleet/xagent/pkg/locale"
)

// unknownCount is the number of arguments of a code that is not filled where it is named, as in a table.
const unknownCount = -1

var codeType = reflect.TypeFor[locale.Code]().PkgPath() + ".Code"

// use is one place where the source names a code.
type use struct {
	code      locale.Code
	position  token.Position
	arguments int
}

// source is what some packages say about texts. Their tests do not count.
type source struct {
	files *token.FileSet
	uses  []use
	// descriptions has the values of all jsonschema tags.
	descriptions map[string]bool
}

// listedPackage is a package as "go list" describes it.
type listedPackage struct {
	ImportPath string
	Dir        string
	Export     string
	GoFiles    []string
	DepOnly    bool
}

// scan checks the types of some packages, which is how it tells a code from any other string.
func scan(ctx context.Context, patterns []string) (*source, error) {
	packages, err := list(ctx, patterns)
	if err != nil {
		return nil, err
	}
	found := &source{files: token.NewFileSet(), descriptions: map[string]bool{}}
	compiled := importer.ForCompiler(found.files, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(packages[path].Export)
	})
	for _, listed := range packages {
		if listed.DepOnly {
			continue
		}
		if err := found.addPackage(listed, compiled); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func list(ctx context.Context, patterns []string) (map[string]listedPackage, error) {
	args := append([]string{"list", "-export", "-deps", "-json=ImportPath,Dir,Export,GoFiles,DepOnly"}, patterns...)
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, "go", args...)
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w: %s", err, &complaints)
	}
	packages := map[string]listedPackage{}
	decoder := json.NewDecoder(bytes.NewReader(output))
	for decoder.More() {
		var listed listedPackage
		if err := decoder.Decode(&listed); err != nil {
			return nil, fmt.Errorf("read the output of go list: %w", err)
		}
		packages[listed.ImportPath] = listed
	}
	return packages, nil
}

func (s *source) addPackage(listed listedPackage, compiled types.Importer) error {
	var files []*ast.File
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(s.files, filepath.Join(listed.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	config := types.Config{Importer: compiled}
	if _, err := config.Check(listed.ImportPath, s.files, files, info); err != nil {
		return err
	}
	for _, file := range files {
		s.addFile(file, info)
	}
	return nil
}

func (s *source) addFile(file *ast.File, info *types.Info) {
	// A call is visited before its arguments, so the count is known when the code is reached.
	counts := map[ast.Expr]int{}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.Field:
			s.descriptions[schemaDescription(node)] = true
		case *ast.CallExpr:
			countArguments(counts, node, info)
		case ast.Expr:
			code := constantCode(info.Types[node])
			if code == "" {
				continue
			}
			count, filled := counts[node]
			if !filled {
				count = unknownCount
			}
			s.uses = append(s.uses, use{code: code, position: s.files.Position(node.Pos()), arguments: count})
		}
	}
}

// countArguments notes how many arguments follow the last fixed parameter of a variadic function.
func countArguments(counts map[ast.Expr]int, call *ast.CallExpr, info *types.Info) {
	signature, isFunction := info.TypeOf(call.Fun).(*types.Signature)
	if !isFunction || !signature.Variadic() || call.Ellipsis.IsValid() {
		return
	}
	fixed := signature.Params().Len() - 1
	if fixed > 0 && len(call.Args) >= fixed {
		counts[call.Args[fixed-1]] = len(call.Args) - fixed
	}
}

func constantCode(expression types.TypeAndValue) locale.Code {
	if expression.Value == nil || types.Unalias(expression.Type).String() != codeType {
		return ""
	}
	return locale.Code(constant.StringVal(expression.Value))
}

func schemaDescription(field *ast.Field) string {
	if field.Tag == nil {
		return ""
	}
	// The parser has accepted the literal, so it can be unquoted.
	tag, _ := strconv.Unquote(field.Tag.Value)
	return reflect.StructTag(tag).Get("jsonschema")
}
