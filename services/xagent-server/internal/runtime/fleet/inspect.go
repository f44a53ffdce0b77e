package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

const inspectTimeout = 15 * time.Second

// Inspect fetches the Card and Skill at an address, and tries the key and the handshake.
// The record that it returns has the Card id as its ID.
func Inspect(ctx context.Context, baseURL string, key secret.Value) (core.Connector, error) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	record, err := inspect(ctx, baseURL, secret.Value(core.Trim(key.Reveal())))
	if err != nil {
		return core.Connector{}, core.NewError(core.Invalid, "connector.refused", err.Error())
	}
	return record, nil
}

func inspect(ctx context.Context, baseURL string, key secret.Value) (core.Connector, error) {
	base, err := protocol.ParseBaseURL(baseURL)
	if err != nil {
		return core.Connector{}, err
	}
	c, err := client.New(baseURL, key)
	if err != nil {
		return core.Connector{}, err
	}
	docs, err := fetchDocuments(ctx, c)
	if err != nil {
		return core.Connector{}, err
	}
	l, err := c.Dial(ctx, docs.card, client.Host{})
	if err != nil {
		return core.Connector{}, err
	}
	defer l.Close()
	record := core.Connector{
		ID:         core.ConnectorID(docs.card.ID),
		URL:        base.String(),
		APIKey:     key,
		InstanceID: l.ConnectorID(),
	}
	docs.putIn(&record)
	return record, nil
}

// documents are what a connector says of itself. They are taken all together, or not at all.
type documents struct {
	card     *protocol.Card
	skill    map[string]string
	revision string
}

func (d documents) putIn(record *core.Connector) {
	record.Card = d.card
	record.Skill = d.skill
	record.Revision = d.revision
}

func fetchDocuments(ctx context.Context, c *client.Client) (documents, error) {
	// Health comes first, so that a change in between leaves an old revision, and is fetched at the next probe.
	// Its error comes second, because the Card's says better what is wrong with an address.
	health, healthErr := c.Health(ctx)
	card, err := c.Card(ctx)
	if _, answered := errors.AsType[*client.StatusError](err); answered {
		return documents{}, texts.Catalog.Error("link.no_card", err)
	}
	if err != nil {
		return documents{}, err
	}
	if healthErr != nil {
		return documents{}, healthErr
	}
	skill, err := c.Skill(ctx, card)
	if err != nil {
		return documents{}, err
	}
	return documents{card: card, skill: skill, revision: revision(health)}, nil
}

// revision changes whenever a connector's Card or Skill may have.
func revision(h protocol.Health) string {
	return fmt.Sprint(h.CardVersion, "|", h.ProtocolVersion, "|", h.Build, "|", h.CardRevision)
}
