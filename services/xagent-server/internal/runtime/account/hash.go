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
	argonThreads   = 1
	argonKeyBytes  = 32
	// argonFormat ends with the salt and the key, which have a $ between them.
	argonFormat = "$argon2id$v=19$m=%d,t=%d,p=1$%s"
)

// releaseMemory gives a hash's memory back once logins have paused. The runtime would keep it for minutes.
var releaseMemory = stoppedTimer(debug.FreeOSMemory)

func stoppedTimer(fn func()) *time.Timer {
	timer := time.AfterFunc(time.Hour, fn)
	timer.Stop()
	return timer
}

// derive computes a password's hash, in the form that is stored.
func derive(password string, salt []byte, memoryKiB, passes uint32) string {
	key := argon2.IDKey([]byte(password), salt, passes, memoryKiB, argonThreads, argonKeyBytes)
	releaseMemory.Reset(time.Second)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(argonFormat, memoryKiB, passes, encode(salt)+"$"+encode(key))
}

func hashPassword(password string) string {
	return derive(password, []byte(rand.Text()), argonMemoryKiB, argonPasses)
}

// passwordMatches takes as long for an empty hash, so that timing does not tell which users exist.
func passwordMatches(hash, password string) bool {
	var memoryKiB, passes uint32
	var saltAndKey string
	if _, err := fmt.Sscanf(hash, argonFormat, &memoryKiB, &passes, &saltAndKey); err != nil {
		hashPassword(password)
		return false
	}
	encodedSalt, _, _ := strings.Cut(saltAndKey, "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt) // a damaged salt gives a hash that differs
	derived := derive(password, salt, memoryKiB, passes)
	return subtle.ConstantTimeCompare([]byte(derived), []byte(hash)) == 1
}

// hashToken needs no salt or stretching, because tokens are random.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
