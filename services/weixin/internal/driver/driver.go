// Package driver is the contract of a WeChat driver: a chat platform, and its QR login.
package driver

import (
	"context"
	"errors"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

// Driver is WeChat. Its bindings hold Credentials.
type Driver interface {
	platform.Driver
	// NewQR asks for a code. Scanning it gives AlreadyBound if the user's bot has the held token.
	NewQR(ctx context.Context, held secret.Value) (QR, error)
}

// Credentials are what a login grants.
type Credentials struct {
	Token  secret.Value `json:"bot_token"`
	BotID  string       `json:"bot_id"`
	UserID string       `json:"user_id"`
	// BaseURL is where WeChat has sent the bot, if it has.
	BaseURL secret.Value `json:"base_url,omitempty"`
}

// QR is one login code.
type QR interface {
	// Text is what to draw.
	Text() string
	// Poll waits for the next Status, and submits the digits if there are any. Confirmed
	// comes with credentials. After an error other than ErrBadLogin, poll on.
	Poll(ctx context.Context, digits string) (Status, Credentials, error)
}

// Status is how far a login has come.
type Status int

// The statuses.
const (
	Waiting Status = iota
	// Scanned also means that any digits were right.
	Scanned
	// NeedsCode after digits were submitted means that they were wrong.
	NeedsCode
	// CodeBlocked and Expired call for a new QR.
	CodeBlocked
	Expired
	AlreadyBound
	Confirmed
)

// ErrBadLogin means that WeChat confirmed a login that cannot be used.
var ErrBadLogin = errors.New("the confirmed login lacks a token, an id or a valid address")
