package account

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"
)

// The argon2id parameters that OWASP recommends. Each hash states its own, so they can be raised.
const (
	argonMemoryKiB = 19 << 10
	argonPasses    = 2
	argonFormat    = "$argon2id$v=19$m=%d,t=%d,p=1$%s"
)

// hashing bounds the memory that logins take together.
var hashing = make(chan struct{}, 2)

// releaseMemory gives a hash's memory back once logins have paused, and not at the runtime's leisure.
var releaseMemory = func() *time.Timer {
	t := time.AfterFunc(time.Hour, debug.FreeOSMemory)
	t.Stop()
	return t
}()

func derive(password string, salt []byte, memory, passes uint32) string {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	defer releaseMemory.Reset(time.Second)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(argonFormat, memory, passes, encode(salt)+"$"+encode(argon2.IDKey([]byte(password), salt, passes, memory, 1, 32)))
}

func hashPassword(password string) string {
	return derive(password, []byte(rand.Text()), argonMemoryKiB, argonPasses)
}

// passwordMatches takes as long for an empty hash, so that timing does not tell which users exist.
func passwordMatches(hash, password string) bool {
	var memory, passes uint32
	var rest string
	if _, err := fmt.Sscanf(hash, argonFormat, &memory, &passes, &rest); err != nil {
		hashPassword(password)
		return false
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt)
	return subtle.ConstantTimeCompare([]byte(derive(password, salt, memory, passes)), []byte(hash)) == 1
}

// hashToken needs no salt or stretching, because tokens are random.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
