package planner

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

// dialect is the form in which a service wants every request for a model. We learn it from the service's refusals.
type dialect struct {
	underV1          bool // the URL is only a host, and the API is under /v1
	responses        bool // the Responses API, not chat completions
	completionTokens bool // max_completion_tokens, not max_tokens
	noEncryption     bool // the model has no reasoning to encrypt
	emptyReasoning   bool // reasoning_content on every message, if only empty
}

// maxDialects is more than the models that a server can have.
const maxDialects = 256

// dialects remembers the form that has worked for each model, which saves a refused request at each step.
// It is only a cache: a form that is forgotten is learned again.
type dialects struct {
	mu    sync.Mutex
	known map[string]dialect
}

func dialectKey(m *pb.Model) string { return m.GetBaseUrl() + " " + stateOwner(m) }

func (d *dialects) recall(m *pb.Model, to endpoint) dialect {
	d.mu.Lock()
	defer d.mu.Unlock()
	known, ok := d.known[dialectKey(m)]
	if !ok {
		return dialect{responses: to.responses}
	}
	return known
}

func (d *dialects) remember(m *pb.Model, worked dialect) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.known == nil || len(d.known) >= maxDialects {
		d.known = map[string]dialect{}
	}
	d.known[dialectKey(m)] = worked
}

func (d *dialects) forget(m *pb.Model) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.known, dialectKey(m))
}

// mend changes the question as a refusal asks, and reports whether it did. No change can be made twice,
// so mending has an end.
func (q *question) mend(to endpoint, err error) bool {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		return false
	}
	chat := providerOf(q.model) == providerOpenAI && !q.responses
	if chat && f.namesResponses() { // a relay may pass this on under any status
		return q.switchAPI(f)
	}
	if f.retryable {
		return false
	}
	switch {
	case providerOf(q.model) == providerAnthropic:
		return q.mendMessages(f) || q.mendHistory(f)
	case chat:
		return q.mendChat(f) || q.mendHistory(f) || q.mendPath(to, f)
	}
	return q.mendResponses(f) || q.mendHistory(f) || q.mendPath(to, f)
}

// turnOn sets a flag, and reports whether that changed it.
func turnOn(flag *bool) bool {
	changed := !*flag
	*flag = true
	return changed
}

func (f *failure) namesResponses() bool {
	return mentions(f.said, "/responses", "responses api", "responses endpoint")
}

func (q *question) switchAPI(refusal *failure) bool {
	if q.switchedBy != nil {
		return false
	}
	q.switchedBy = refusal
	q.responses = !q.responses
	q.movedPath = false
	return true
}

// mendPath looks for the API elsewhere.
func (q *question) mendPath(to endpoint, f *failure) bool {
	missing := f.why == "planner.no_such_url"
	// Most services keep the API under /v1, and people often paste only the host.
	if missing && to.base.Path == "/" && turnOn(&q.movedPath) {
		q.underV1 = !q.underV1
		return true
	}
	// A model, a region of Azure, a relay or a key may have only one of the two APIs.
	unsupported := mentions(f.said, "operation is unsupported", "operationnotsupported", "model not supported",
		"model is not supported", "unsupported model", "responses api", "api.responses", "chat/completions",
		"chat completion", "chatcompletion")
	if missing || (unsupported && !f.overflow) {
		return q.switchAPI(f)
	}
	return false
}

func (q *question) mendChat(f *failure) bool {
	switch {
	case mentions(f.said, "max_completion_tokens") && !f.overflow:
		return turnOn(&q.completionTokens)
	case mentions(f.said, "reasoning_content") && replayMode(q.model) != "never":
		return turnOn(&q.emptyReasoning)
	case mentions(f.said, "thought_signature", "thought signature"):
		return q.waiveSignatures()
	}
	return false
}

func (q *question) mendResponses(f *failure) bool {
	switch {
	case mentions(f.said, "encrypted content is not supported", "reasoning.encrypted_content", "'include'"):
		return turnOn(&q.noEncryption)
	case mentions(f.said, "encrypted content", "encrypted_content", "of type 'reasoning'", "not persisted"):
		return q.dropSignedReasoning() // it was made for another account or region
	}
	return false
}

func (q *question) mendMessages(f *failure) bool {
	switch {
	case mentions(f.said, "max_tokens", "max_completion_tokens", "output tokens", "maximum context length"):
		return q.model.GetMaxOutputTokens() <= 0 && turnOn(&q.smallOutput)
	case mentions(f.said, "signature", "cannot be modified"):
		return q.dropSignedReasoning()
	case mentions(f.said, "thinking") && len(q.history[len(q.history)-1].calls) > 0:
		// A turn whose thinking is lost can go on only without thinking.
		q.dropSignedReasoning()
		return turnOn(&q.noThinking)
	}
	return false
}

// mendHistory takes out what any API may refuse, and would then refuse at every later message of the session.
func (q *question) mendHistory(f *failure) bool {
	switch {
	case f.why != "planner.refused":
		return false
	case mentions(f.said, "call id", "call_id", "tool_use.id", "].id"):
		return q.useNeutralIDs()
	case mentions(f.said, "image"):
		return dropImages(q.history[:lastUser(q.history)]) || dropImages(q.history)
	}
	return false
}

func (q *question) dropSignedReasoning() (changed bool) {
	for i := range q.history {
		state := &q.history[i].state
		changed = changed || state.Blocks != nil
		state.Blocks = nil
	}
	return changed
}

// waivedSignature is what Gemini documents for a call that it did not make, or whose signature is lost.
const waivedSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// waiveSignatures mends the messages that have no signature, or if there are none, all of them.
func (q *question) waiveSignatures() bool {
	waive := func(applies func(signature json.RawMessage) bool) (changed bool) {
		for i, e := range q.history {
			if e.calls != nil && applies(e.state.Extra[0]) {
				q.history[i].state.Extra = map[int]json.RawMessage{0: json.RawMessage(waivedSignature)}
				changed = true
			}
		}
		return changed
	}
	lacking := func(signature json.RawMessage) bool { return signature == nil }
	signed := func(signature json.RawMessage) bool { return string(signature) != waivedSignature }
	return waive(lacking) || waive(signed)
}

func (q *question) useNeutralIDs() (changed bool) {
	for _, e := range q.history {
		for i, c := range e.calls {
			changed = changed || c.id != c.neutralID
			e.calls[i].id = c.neutralID
		}
	}
	return changed
}

func lastUser(history []entry) int {
	for i, e := range slices.Backward(history) {
		if e.role == roleUser {
			return i
		}
	}
	return 0
}
