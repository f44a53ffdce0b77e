package shellops

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shelltext"
	"mvdan.cc/sh/v3/syntax"
)

// reader collects the operations of one command line. Its methods return the spelling of what they have read.
type reader struct {
	source  string
	secrets []shelltext.Span
	dialect Dialect

	operations []string
	aliases    map[string][]string
	bytes      int
	// unsure is set once the line may do more than its operations say.
	unsure bool
}

func (r *reader) add(operation string, aliases ...string) string {
	r.bytes += len(operation)
	if r.bytes > maxOperationBytes {
		return ""
	}
	r.operations = append(r.operations, operation)
	addAliases(r.aliases, operation, aliases)
	return operation
}

// spellingsSince returns the operations from the one with that index on, and their aliases.
func (r *reader) spellingsSince(first int) []string {
	var spellings []string
	for _, operation := range r.operations[first:] {
		spellings = append(spellings, operation)
		spellings = append(spellings, r.aliases[operation]...)
	}
	return spellings
}

// doubtIf notes that the line cannot be told, if the condition holds.
func (r *reader) doubtIf(condition bool) { r.unsure = r.unsure || condition }

// needsExtensions notes syntax that bash and zsh have, and that another shell reads in its own way.
func (r *reader) needsExtensions() { r.doubtIf(r.dialect != Bash && r.dialect != Zsh) }

func (r *reader) bounds(node syntax.Node) (from, to int) {
	to = min(int(node.End().Offset()), len(r.source))
	return min(int(node.Pos().Offset()), to), to
}

// written returns a node as it stands in the line, but for its secrets.
func (r *reader) written(node syntax.Node) string {
	from, to := r.bounds(node)
	var inside []shelltext.Span
	for _, span := range r.secrets {
		if span.To > from && span.From < to {
			inside = append(inside, shelltext.Span{From: max(span.From, from) - from, To: min(span.To, to) - from})
		}
	}
	return shelltext.Hide(r.source[from:to], inside)
}

// writtenStep is written without the semicolon that ends a statement.
func (r *reader) writtenStep(statement *syntax.Stmt) string {
	bare := *statement
	if !bare.Background {
		bare.Semicolon = syntax.Pos{}
	}
	return r.written(&bare)
}

func (r *reader) statements(statements []*syntax.Stmt) string {
	var spelled []string
	for _, statement := range statements {
		spelled = append(spelled, r.statement(statement))
	}
	return strings.Join(spelled, "; ")
}

func (r *reader) statement(statement *syntax.Stmt) string {
	var spelled []string
	if statement.Negated {
		spelled = append(spelled, "!")
	}
	r.doubtIf(statement.Cmd == nil && r.dialect.mayBeZsh()) // for a redirection alone, zsh runs cat or a pager
	if statement.Cmd != nil {
		spelled = append(spelled, r.command(statement.Cmd))
	}
	for _, redirect := range statement.Redirs {
		spelled = append(spelled, r.redirection(redirect))
	}
	if statement.Background { // the job outlives the call and its time limit
		spelled = append(spelled, r.add("&"))
	}
	return strings.Join(spelled, " ")
}

func (r *reader) command(command syntax.Command) string {
	switch command := command.(type) {
	case *syntax.CallExpr:
		return r.simpleCommand(command)
	case *syntax.DeclClause:
		return r.export(command)
	case *syntax.BinaryCmd:
		if command.Op == syntax.PipeAll {
			r.needsExtensions()
		}
		left := r.statement(command.X)
		right := r.statement(command.Y)
		return left + " " + command.Op.String() + " " + right
	case *syntax.Subshell:
		r.statements(command.Stmts)
	case *syntax.Block:
		r.statements(command.Stmts)
	case *syntax.IfClause:
		for branch := command; branch != nil; branch = branch.Else {
			r.statements(branch.Cond)
			r.statements(branch.Then)
		}
	case *syntax.WhileClause:
		r.whileLoop(command)
	case *syntax.ForClause:
		r.forLoop(command)
	case *syntax.CaseClause:
		r.word(command.Word)
		for _, item := range command.Items {
			r.words(item.Patterns)
			r.statements(item.Stmts)
		}
	default:
		// A function changes what a name means. Arithmetic, also that of [[ ]], runs code that is in a variable.
		r.unsure = true
	}
	return r.written(command)
}

// whileLoop is an operation of its own, because it repeats the others without end.
func (r *reader) whileLoop(loop *syntax.WhileClause) {
	if loop.Until {
		r.add("until")
	} else {
		r.add("while")
	}
	r.statements(loop.Cond)
	r.statements(loop.Do)
}

// forLoop is an operation of its own, because it assigns to its variable.
func (r *reader) forLoop(loop *syntax.ForClause) {
	list, isList := loop.Loop.(*syntax.WordIter)
	if !isList || loop.Select || loop.Braces || !list.InPos.IsValid() {
		r.unsure = true
		return
	}
	items := r.words(list.Items)
	r.doubtIf(slices.ContainsFunc(items, holdsCode))
	r.add(strings.Join(append([]string{"for", list.Name.Value, "in"}, spellAll(items, word.spelled)...), " "))
	r.statements(loop.Do)
}

func (r *reader) simpleCommand(call *syntax.CallExpr) string {
	var spelled []string
	for _, assign := range call.Assigns {
		spelled = append(spelled, r.assignment(assign))
	}
	if len(call.Args) == 0 {
		return strings.Join(spelled, " ")
	}
	words := r.words(call.Args)
	program, args := words[0], words[1:]
	base := path.Base(program.shown())
	r.doubtIf(!program.namesProgram() || runsOtherCode(base, args))

	exact := spellAll(args, word.spelled)
	loose := spellAll(args, word.loosely)
	aliases := []string{line(base, exact), line(base, loose), line(program.loosely(), loose)}
	operation := r.add(line(program.spelled(), exact), aliases...)
	return strings.Join(append(spelled, operation), " ")
}

func line(program string, args []string) string {
	return strings.Join(append([]string{program}, args...), " ")
}

func (r *reader) assignment(assign *syntax.Assign) string {
	if assign.Name == nil || assign.Index != nil || assign.Array != nil {
		r.unsure = true
		return ""
	}
	operator := "="
	if assign.Append {
		r.needsExtensions()
		operator = "+="
	}
	var value word
	if assign.Value != nil {
		value = r.word(assign.Value)
	}
	r.doubtIf(holdsCode(value))
	name := assign.Name.Value
	return r.add(name+operator+value.spelled(), name+"="+value.loosely())
}

// export reads the one declaration that is plain. The others can make a variable a number or a reference.
func (r *reader) export(declaration *syntax.DeclClause) string {
	r.doubtIf(declaration.Variant.Value != "export")
	var args []string
	for _, assign := range declaration.Args {
		if assign.Naked && assign.Name != nil && assign.Index == nil {
			args = append(args, assign.Name.Value)
		} else {
			args = append(args, r.assignment(assign))
		}
	}
	return r.add(line(declaration.Variant.Value, args))
}

var (
	oneDescriptor = regexp.MustCompile(`^\d?$`)
	copiedOrShut  = regexp.MustCompile(`^[\d-]$`)
)

func (r *reader) redirection(redirect *syntax.Redirect) string {
	descriptor := ""
	if redirect.N != nil {
		descriptor = redirect.N.Value
	}
	target := r.word(redirect.Word)
	// In zsh, >! is an operator.
	r.doubtIf(!oneDescriptor.MatchString(descriptor) || strings.HasPrefix(target.value(), "!"))
	switch redirect.Op {
	case syntax.RdrOut, syntax.RdrClob:
		return r.write(strings.TrimPrefix(descriptor, "1")+">", target)
	case syntax.AppOut:
		return r.write(strings.TrimPrefix(descriptor, "1")+">>", target)
	case syntax.RdrAll, syntax.AppAll:
		r.needsExtensions()
		r.doubtIf(r.followsDigit(redirect.OpPos)) // zsh takes it for a descriptor
		written := r.write(strings.TrimPrefix(redirect.Op.String(), "&"), target)
		return written + " " + r.add("2>&1")
	case syntax.RdrIn:
		return r.add(strings.TrimPrefix(descriptor, "0")+"< "+target.spelled(), "< "+target.loosely())
	case syntax.RdrInOut:
		operation := strings.TrimPrefix(descriptor, "0") + "<> " + target.spelled()
		return r.add(operation, "< "+target.loosely(), "> "+target.loosely())
	case syntax.DplOut:
		r.doubtIf(!copiedOrShut.MatchString(target.value()))
		return r.add(strings.TrimPrefix(descriptor, "1") + ">&" + target.spelled())
	case syntax.DplIn:
		r.doubtIf(!copiedOrShut.MatchString(target.value()))
		return r.add(strings.TrimPrefix(descriptor, "0") + "<&" + target.spelled())
	}
	r.unsure = true // a here-document is input, as stdin is
	return ""
}

func (r *reader) followsDigit(position syntax.Pos) bool {
	at := position.Offset()
	return at > 0 && unicode.IsDigit(rune(r.source[at-1]))
}

// write adds a redirection into a file. Whatever its operator, a rule against "> *" meets it.
func (r *reader) write(operator string, target word) string {
	operation := operator + " " + target.spelled()
	if target.value() == "/dev/null" {
		return r.add(operation)
	}
	return r.add(operation, operator+" "+target.loosely(), "> "+target.spelled(), "> "+target.loosely())
}
