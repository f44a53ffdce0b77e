// Package fleet keeps the registered connectors within reach: their health, their Cards
// and Skills, and one link to each, which reconnects for ever. Each process has a fleet
// of its own, and follows the catalog in the store.
package fleet

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// syncInterval catches a change whose event was lost.
const syncInterval = 10 * time.Second

// ChatHandler stores an inbound chat message.
type ChatHandler func(ctx context.Context, connectorID core.ConnectorID, channelID, conversation string, m protocol.ChatMessage) protocol.ChatAck

// Fleet is safe for concurrent use.
type Fleet struct {
	store         *storage.Store
	log           *zap.Logger
	probeInterval time.Duration
	onChat        ChatHandler

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	syncing sync.Mutex
	roster  atomic.Pointer[roster]
}

// roster is the catalog at one moment. It never changes; Sync replaces it.
type roster struct {
	entries []entry
	tools   map[string]Tool
}

type entry struct {
	record core.Connector
	tools  []Tool
	member *member
}

// Probe is one health check.
type Probe struct {
	At   int64
	Took time.Duration
	OK   bool
}

// New makes a fleet that probes each connector at an interval. Call Start next.
func New(store *storage.Store, log *zap.Logger, probeInterval time.Duration) *Fleet {
	f := &Fleet{store: store, log: log, probeInterval: probeInterval}
	f.ctx, f.stop = context.WithCancel(context.Background())
	f.roster.Store(&roster{})
	return f
}

// Start connects to the catalog's connectors. Without a handler its links take no chat messages.
func (f *Fleet) Start(ctx context.Context, onChat ChatHandler) error {
	f.onChat = onChat
	if err := f.failStoredStranded(ctx); err != nil {
		return err
	}
	events, cancel := f.store.Subscribe(storage.FleetTopic)
	f.background.Go(func() {
		defer cancel()
		tick := time.NewTicker(syncInterval)
		defer tick.Stop()
		for {
			select {
			case <-f.ctx.Done():
				return
			case <-tick.C:
			case <-events:
				for len(events) > 0 {
					<-events
				}
			}
			if err := f.Sync(f.ctx); err != nil && f.ctx.Err() == nil {
				f.log.Warn("cannot read the catalog", zap.String("reason", storage.Reason(err)))
			}
		}
	})
	return f.Sync(ctx)
}

// Close ends the links.
func (f *Fleet) Close() {
	f.syncing.Lock()
	f.stop()
	f.syncing.Unlock()
	f.background.Wait()
}

// Announce tells every replica to look at the catalog and its channels again.
func (f *Fleet) Announce() { f.store.Publish(storage.FleetTopic, core.Event{Type: core.EventChanged}) }

// Sync follows the catalog as it is now.
func (f *Fleet) Sync(ctx context.Context) error {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	records, err := f.store.Connectors(ctx)
	if err != nil || f.ctx.Err() != nil {
		return err
	}
	old, next := f.roster.Load(), &roster{tools: map[string]Tool{}}
	var fresh []*member
	for _, record := range records {
		e, known := old.find(record.ID)
		if !known || !reflect.DeepEqual(e.record.Card, record.Card) {
			e.tools = toolsOf(record)
		}
		if !known || e.record.URL != record.URL || e.record.APIKey != record.APIKey || e.record.Disabled != record.Disabled {
			if e.member, err = newMember(f, record); err != nil {
				return err
			}
			fresh = append(fresh, e.member)
		}
		e.record, e.tools = record, next.name(e.tools)
		next.entries = append(next.entries, e)
	}
	f.roster.Store(next)
	for _, e := range old.entries {
		if now, _ := next.find(e.record.ID); now.member != e.member {
			e.member.retire()
		}
	}
	for _, e := range next.entries {
		if slices.Contains(fresh, e.member) {
			e.member.start(e.record.Disabled)
		}
		e.member.follow(e.record.Card)
	}
	return nil
}

func (r *roster) find(id core.ConnectorID) (entry, bool) {
	if i := slices.IndexFunc(r.entries, func(e entry) bool { return e.record.ID == id }); i >= 0 {
		return r.entries[i], true
	}
	return entry{}, false
}

// Connectors lists the connectors, oldest first.
func (f *Fleet) Connectors() []Status {
	var all []Status
	for _, e := range f.roster.Load().entries {
		all = append(all, e.status())
	}
	return all
}

// Connector returns a connector that this process knows.
func (f *Fleet) Connector(id core.ConnectorID) (Status, bool) {
	e, ok := f.roster.Load().find(id)
	if !ok {
		return Status{}, false
	}
	return e.status(), true
}

// Find is Connector that also knows one which another process has just added.
func (f *Fleet) Find(ctx context.Context, id core.ConnectorID) (Status, error) {
	e, err := f.entry(ctx, id)
	if err != nil {
		return Status{}, err
	}
	return e.status(), nil
}

func (f *Fleet) entry(ctx context.Context, id core.ConnectorID) (entry, error) {
	if e, ok := f.roster.Load().find(id); ok {
		return e, nil
	}
	if err := f.Sync(ctx); err != nil {
		return entry{}, err
	}
	if e, ok := f.roster.Load().find(id); ok {
		return e, nil
	}
	return entry{}, core.NewError(core.NotFound, "connector.not_found")
}

func poke(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
