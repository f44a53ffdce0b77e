package pairing

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// alphabet is Crockford's base 32, which has no letter that looks like a digit.
const alphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

// newCode has 60 bits: too many to guess in its ten minutes, so wrong tries need not lock anyone out.
func newCode() string {
	code := make([]byte, len("XXXX-XXXX-XXXX"))
	_, _ = rand.Read(code)
	for i := range code {
		code[i] = alphabet[int(code[i])%len(alphabet)]
	}
	code[4] = '-'
	code[9] = '-'
	return string(code)
}

// plainCode undoes what typing and pasting do to a code.
func plainCode(typed string) string {
	return strings.Map(func(r rune) rune {
		r = unicode.ToUpper(r)
		switch {
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return r
		}
		return -1
	}, width.Narrow.String(typed))
}

// hash is how codes and tokens are kept and looked up.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
