package core

import (
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// The lifetimes of grants.
const (
	GrantLifetime     = 8 * time.Hour
	WideGrantLifetime = time.Hour
)

// Grant spares the prompts for some calls of one tool on one resource in one session.
type Grant struct {
	ID          GrantID
	UserID      UserID
	SessionID   SessionID
	ToolID      string
	ConnectorID ConnectorID
	Resource    string
	// Scope is what the grant covers. Its Key is a keyed hash: of the key that the connector gave its scope,
	// or, if there is no Text, of the one set of arguments that is covered. Summary then says which call that is.
	Scope   protocol.Scope
	Summary string
	// Wide means that the grant covers every call. It has no Scope.
	Wide      bool
	CreatedAt int64
	ExpiresAt int64
}
