package planner

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

var (
	// keptID is a provider's id that is worth storing. No API takes a longer one from a stranger.
	keptID = regexp.MustCompile(`^[!-~]{1,64}$`)
	// kimiID is how Kimi's models name a call. Their servers read the tool's name from it,
	// and the model copies the shape of the ids that it sees.
	kimiID = regexp.MustCompile(`^functions\.[\w-]+:\d+$`)
)

// assignCallIDs gives every call an id that is unique in the request: the one that the model gave it,
// or else one that the model would give, or else a neutral one.
func assignCallIDs(history []entry, m *pb.Model) {
	kimi := isKimi(history, m)
	used := map[string]bool{}
	for _, e := range history {
		for i := range e.calls {
			c := &e.calls[i]
			if len(e.state.CallIDs) == len(e.calls) {
				c.id = e.state.CallIDs[i]
			}
			needsID := c.id == "" || used[c.id]
			switch {
			case needsID && kimi:
				c.id = freeKimiID(c.name, used)
			case needsID:
				c.id = c.neutralID
			}
			used[c.id] = true
		}
	}
}

// freeKimiID numbers a call as Kimi does, by the calls before it.
func freeKimiID(toolName string, used map[string]bool) string {
	for n := len(used); ; n++ {
		id := fmt.Sprintf("functions.%s:%d", toolName, n)
		if !used[id] {
			return id
		}
	}
}

// isKimi recognizes a model of Kimi's by its name, or by the ids that it has given its calls.
func isKimi(history []entry, m *pb.Model) bool {
	if providerOf(m) == providerOpenAI && strings.Contains(strings.ToLower(m.GetName()), "kimi") {
		return true
	}
	return slices.ContainsFunc(history, func(e entry) bool {
		return slices.ContainsFunc(e.state.CallIDs, kimiID.MatchString)
	})
}

// neutralIDs hands out ids that every API accepts: 9 letters and digits, which is all that Mistral takes.
// They are unique even if the stored ones are not.
type neutralIDs map[string]bool

func (used neutralIDs) next(stored string) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	for sum := sha256.Sum256([]byte(stored)); ; sum = sha256.Sum256(sum[:]) {
		var letters [9]byte
		for i := range letters {
			letters[i] = alphabet[int(sum[i])%len(alphabet)]
		}
		id := string(letters[:])
		if !used[id] {
			used[id] = true
			return id
		}
	}
}
