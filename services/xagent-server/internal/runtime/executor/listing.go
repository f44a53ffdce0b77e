package executor

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// listingTimeout is how long one connector has to answer a listing, so that one which hangs does not hide the others.
const listingTimeout = 20 * time.Second

var errListingDenied = core.WireError(core.CodeDenied, "call.denied")

func (s fleetSource) hasSiblings(w *work) bool { return len(s.fleet.Routes(w.tool.ID)) > 1 }

// part is the call as it would be for one of the connectors that a listing goes to.
func (w *work) part(route fleet.Route) *work {
	part := *w
	part.take(route)
	return &part
}

// settleListing records a listing that goes to several connectors under the one whose verdict stands for all.
func (s fleetSource) settleListing(ctx context.Context, r storage.Reader, w *work, routes []fleet.Route) error {
	// A connector that cannot answer has no say, unless none can.
	var working, failing []fleet.Route
	for _, route := range routes {
		if status, _ := s.fleet.Connector(route.Connector.ID); status.Problem() == nil {
			working = append(working, route)
		} else {
			failing = append(failing, route)
		}
	}
	if len(working) == 0 {
		working = failing
	}
	var verdicts []core.Verdict
	for _, route := range working {
		standing, err := standingOf(ctx, r, w.part(route))
		if err != nil {
			return err
		}
		verdicts = append(verdicts, standing.permit(core.Facts{}).Verdict)
	}
	w.take(working[core.Leading(verdicts)])
	return nil
}

// listingAttempt calls a listing tool on each connector of its kind that the user has a login to.
type listingAttempt struct {
	source fleetSource
	work   *work
}

// destination is empty, since a listing is a read and can always be sent again.
func (listingAttempt) destination() destination { return destination{} }

func (listingAttempt) cancelEarlier() {}

// listingAnswer is what one connector has made of a listing.
type listingAnswer struct {
	part   *work
	result json.RawMessage
	err    error
}

func (a listingAttempt) send(ctx context.Context) (json.RawMessage, error) {
	w := a.work
	routes, err := a.source.usableRoutes(ctx, a.source.store.Reader, w, w.tool.ID)
	if err != nil {
		return nil, err
	}
	answers := make([]listingAnswer, len(routes))
	var asking sync.WaitGroup
	for i, route := range routes {
		asking.Go(func() {
			part := w.part(route)
			part.files = nil
			result, err := a.ask(ctx, part)
			answers[i] = listingAnswer{part: part, result: result, err: err}
		})
	}
	asking.Wait()
	for _, answer := range answers {
		w.files = append(w.files, answer.part.files...)
	}
	return joinListings(w, answers)
}

// ask calls one connector, if policy permits that.
func (a listingAttempt) ask(ctx context.Context, part *work) (json.RawMessage, error) {
	if part.tool.Listing == "" { // this connector's Card gives the id to a tool that writes or takes a resource
		return nil, unknownTool(part)
	}
	permitted, err := stillPermitted(ctx, a.source.store.Reader, part)
	if err != nil {
		return nil, err
	}
	if !permitted {
		return nil, errListingDenied
	}
	if status, _ := a.source.fleet.Connector(part.ConnectorID); status.Problem() != nil {
		return nil, a.source.unreachable(part)
	}
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	one, err := a.source.prepareOne(ctx, part)
	if err != nil {
		return nil, err
	}
	result, err := one.send(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, core.WireError(protocol.CodeTimeout, "connector.no_answer")
	}
	return result, err
}

// unlisted names a connector whose resources are missing from a joined listing.
type unlisted struct {
	Connector core.ConnectorID `json:"connector"`
	Error     string           `json:"error"`
}

// joinListings returns the first answer with the items of all. If none came, it fails as the call's own connector did.
func joinListings(w *work, answers []listingAnswer) (json.RawMessage, error) {
	var first json.RawMessage
	var missing []unlisted
	items := []json.RawMessage{}
	failure := answers[0].err
	for _, answer := range answers {
		if answer.part.ConnectorID == w.ConnectorID {
			failure = answer.err
		}
		if answer.err != nil {
			missing = append(missing, unlisted{Connector: answer.part.ConnectorID, Error: whyUnlisted(answer.err)})
			continue
		}
		if first == nil {
			first = answer.result
		}
		items = append(items, listedItems(answer.result, w.tool.Listing)...)
	}
	if first == nil {
		return nil, failure
	}
	joined, err := withMember(first, w.tool.Listing, items)
	if err != nil || len(missing) == 0 {
		return joined, err
	}
	return withMember(joined, "unavailable", missing)
}

// whyUnlisted shows no error of the server's own.
func whyUnlisted(err error) string {
	if again, mayPass := errors.AsType[*tryAgain](err); mayPass {
		err = again.why
	}
	if refusal, refused := errors.AsType[*protocol.Error](err); refused {
		return core.Clip(refusal.Error(), maxSummaryBytes)
	}
	return core.Shown(err).Error()
}

// listedItems returns the items of one of a result's arrays. A result of any other shape has none.
func listedItems(result json.RawMessage, array string) []json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(result, &members) != nil {
		return nil
	}
	var items []json.RawMessage
	if json.Unmarshal(members[array], &items) != nil {
		return nil
	}
	return items
}
