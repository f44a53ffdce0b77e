package planner

import (
	"bufio"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/secret"
	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// failure is an error in words for the user.
type failure struct {
	// why and args are our explanation, from the catalog.
	why  locale.Code
	args []any
	// detail is the provider's own text. It may quote a key or an address, so it is scrubbed before it is shown.
	detail string
	// said is all that the API said, in lower case. It is never shown.
	said string

	retryable bool
	// overflow means that the request was too long for the model's context.
	overflow bool
	// after is how long the provider asks us to wait.
	after time.Duration
	// read is the number of tokens that a server read of a request which it cut.
	read int64
}

func (f *failure) Error() string { return texts.English(f.why, f.args...) }

func permanent(why locale.Code) *failure { return &failure{why: why} }
func transient(why locale.Code) *failure { return &failure{why: why, retryable: true} }

var (
	errCutOff  = transient("planner.cut_off")
	errGarbled = transient("planner.garbled")
)

// broken explains why a stream ended with no finish.
func broken(err error) error {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if errors.Is(err, bufio.ErrTooLong) {
		return errTooLong
	}
	return errCutOff
}

// message is our explanation, followed by the cause. A provider's own words are not translated.
func (f *failure) message(language string, m *pb.Model) string {
	explanation := texts.In(language, f.why, f.args...)
	detail := scrub(f.detail, m)
	if detail == "" {
		return explanation
	}
	if f.why == "planner.unreachable" {
		detail = texts.Finished(detail).In(language)
	}
	return texts.In(language, "planner.with_detail", explanation, detail)
}

// explain turns any error into a Failure that is safe to show.
func explain(err error, m *pb.Model, language string) *pb.Failure {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		reason := secret.Reason(err)
		misconfigured := mentions(reason, "TLS", "HTTPS client")
		f = &failure{why: "planner.unreachable", detail: reason, retryable: !misconfigured}
	}
	return &pb.Failure{
		Message:          f.message(language, m),
		Retryable:        f.retryable,
		RetryAfterMillis: f.after.Milliseconds(),
		ContextOverflow:  f.overflow,
		RateLimited:      f.why == "planner.rate_limit",
		Silent:           f.why == "planner.silent",
		TokensRead:       f.read,
	}
}
