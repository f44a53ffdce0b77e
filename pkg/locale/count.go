package locale

import (
	"fmt"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Count is an integer that a text writes with commas, as in 1,000,000. Both of our languages group digits so.
type Count int64

// Format implements fmt.Formatter, so that a Count fills the blank %d.
func (c Count) Format(out fmt.State, _ rune) {
	_, _ = message.NewPrinter(language.English).Fprint(out, int64(c)) // a State's buffer takes everything
}
