package call

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Fingerprint is the same for calls that differ only in the order of their arguments' members.
// It is not keyed, so a secret in the arguments could be guessed from it.
func Fingerprint(c core.Call) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(c.RealArguments()))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // the Executor has checked them
	canonical, _ := json.Marshal([]any{c.ToolID, value})
	return fmt.Sprintf("%x", sha256.Sum256(canonical))
}

// ArgumentsKey is the keyed Fingerprint of a call that has not ended.
func ArgumentsKey(sealer *secret.Sealer, c core.Call) string {
	return sealer.Digest([]byte(Fingerprint(c)))
}

// ScopeKey is what is stored of the key that a connector gave a scope. It is never that of any arguments.
func ScopeKey(sealer *secret.Sealer, key string) string {
	return sealer.Digest([]byte("scope/" + key))
}
