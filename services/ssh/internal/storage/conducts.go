package storage

import (
	"crypto/x509"
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
	"go.uber.org/zap"
)

const conductBucket = "conducts"

// Conducts implements driver.Conducts in the kit's state.
type Conducts struct {
	Store *state.Store
	Log   *zap.Logger
}

// key stands for the private key too, because a forced command is often set for one key of an account.
func (c Conducts) key(e *driver.Endpoint) string {
	public, _ := x509.MarshalPKIXPublicKey(e.Key.Public()) // it knows each kind of key that the settings take
	return c.Store.Digest(fmt.Appendf(nil, "%q %q %x %q", e.Route(), e.User, public, e.Certificate))
}

// Recall implements driver.Conducts. An account whose record cannot be read counts as one with a forced command.
func (c Conducts) Recall(e *driver.Endpoint) driver.Conduct {
	var conduct driver.Conduct
	if _, err := c.Store.Get(conductBucket, c.key(e), &conduct); err != nil {
		return driver.Conduct{Commands: driver.Ignored, SFTP: driver.Ignored}
	}
	return conduct
}

// Remember implements driver.Conducts.
func (c Conducts) Remember(e *driver.Endpoint, conduct driver.Conduct) {
	if err := c.Store.Put(conductBucket, c.key(e), conduct); err != nil {
		c.Log.Error("cannot store what an account has shown", zap.String("reason", secret.Reason(err)))
	}
}
