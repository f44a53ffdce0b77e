// Package supervisor is `xagent-server up`: it starts, registers and restarts the connector
// binaries that lie beside the server. That is for one machine; elsewhere each is its own container.
package supervisor

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"go.uber.org/zap"
)

const firstStartWait = 20 * time.Second

// Supervisor owns the connectors' processes.
type Supervisor struct {
	dir string
	log *zap.Logger
	out io.Writer

	// services and listed may be read once hasServices is closed.
	services    *web.Services
	listed      []string
	hasServices chan struct{}
	// listening and registered end when each connector has come that far, or has failed once.
	listening, registered sync.WaitGroup

	stop context.CancelFunc
	// deadline may be read once stop has been called.
	deadline time.Time
	running  sync.WaitGroup
}

// Start runs each xagent-<name>-connector in binDir, with its config and state in dataDir/connectors/<name>,
// and copies its log to out. It returns when each listens or has failed once.
func Start(binDir, dataDir string, log *zap.Logger, out io.Writer) (*Supervisor, error) {
	dir, err := filepath.Abs(filepath.Join(dataDir, "connectors"))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(binDir)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Supervisor{dir: dir, log: log, out: out, hasServices: make(chan struct{}), stop: stop}
	found := false
	for _, entry := range entries {
		name, isConnector := connectorName(entry.Name())
		if !isConnector {
			continue
		}
		if err := s.prepare(name); err != nil {
			s.Close(time.Now())
			return nil, err
		}
		found = true
		c := child{
			binary:     filepath.Join(binDir, entry.Name()),
			dir:        filepath.Join(dir, name),
			log:        log.With(zap.String("connector", name)),
			listened:   expect(&s.listening),
			registered: expect(&s.registered),
		}
		s.running.Go(func() { s.keepRunning(ctx, c) })
	}
	if !found {
		log.Warn("no xagent-<name>-connector lies beside the server, so none is started")
	}
	await(&s.listening)
	return s, nil
}

// connectorName returns the name in a file name of the form xagent-<name>-connector.
func connectorName(file string) (name string, ok bool) {
	rest, ok := strings.CutPrefix(file, "xagent-")
	if !ok {
		return "", false
	}
	return strings.CutSuffix(rest, "-connector")
}

// Register adds the connectors to the fleet, now and whenever one starts again.
// It returns when each has been tried. Listed are the URLs of the connectors in the server's config file.
func (s *Supervisor) Register(services *web.Services, listed []string) {
	s.services = services
	s.listed = listed
	close(s.hasServices)
	await(&s.registered)
}

// expect adds a connector to those that a stage waits for.
func expect(stage *sync.WaitGroup) (reached func()) {
	stage.Add(1)
	return sync.OnceFunc(stage.Done)
}

// await gives up on a connector that hangs, so that the server starts without it.
func await(stage *sync.WaitGroup) {
	reached := make(chan struct{})
	go func() {
		stage.Wait()
		close(reached)
	}()
	select {
	case <-reached:
	case <-time.After(firstStartWait):
	}
}

// Close lets the connectors finish their calls until a deadline, and waits for them to end.
func (s *Supervisor) Close(deadline time.Time) {
	s.deadline = deadline
	s.stop()
	s.running.Wait()
}

// register logs the address and the key's file of a connector that stays out, so that an admin can add it.
func (s *Supervisor) register(ctx context.Context, c child, url string, key secret.Value) {
	select {
	case <-s.hasServices:
	case <-ctx.Done():
		return
	}
	err := s.services.Connectors.RegisterSupervised(ctx, url, key, s.listed)
	if err != nil && ctx.Err() == nil {
		c.log.Warn("the connector was not registered", zap.Error(err),
			zap.String("url", url), zap.String("api_key_file", c.keyFile()))
	}
}
