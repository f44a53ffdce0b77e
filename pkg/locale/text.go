package locale

import "errors"

// Translatable is a value that can say itself in either language, such as a Text or an Error.
type Translatable interface {
	In(language string) string
}

// Text is a text whose language is chosen later. Its zero value is the empty text.
type Text struct {
	Code    Code
	Args    []any
	catalog *Catalog
}

// Text keeps a code and its arguments until the language is known.
func (c *Catalog) Text(code Code, args ...any) Text {
	return Text{Code: code, Args: args, catalog: c}
}

// In returns the text in a language.
func (t Text) In(language string) string {
	if t.catalog == nil {
		return ""
	}
	return t.catalog.In(language, t.Code, t.Args...)
}

// String returns the text in English.
func (t Text) String() string { return t.In(English) }

// Error is a failure with a text from a catalog.
type Error struct {
	Text
}

// Error makes an *Error. It wraps each argument that is an error, whose blank is %v.
func (c *Catalog) Error(code Code, args ...any) error {
	return &Error{c.Text(code, args...)}
}

// Error returns the text in English.
func (e *Error) Error() string { return e.String() }

// Unwrap returns the arguments that are errors.
func (e *Error) Unwrap() []error {
	var causes []error
	for _, arg := range e.Args {
		if cause, ok := arg.(error); ok {
			causes = append(causes, cause)
		}
	}
	return causes
}

// Is makes errors.Is treat two errors with one code as the same, whatever their arguments.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// HasCode reports whether err, or an error that it wraps, has a code.
func HasCode(err error, code Code) bool {
	return errors.Is(err, &Error{Text{Code: code}})
}
