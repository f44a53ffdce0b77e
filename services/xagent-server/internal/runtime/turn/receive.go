package turn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

const (
	maxKeyBytes   = 512
	maxNameBytes  = 200
	maxQuoteBytes = 64 << 10
)

// inbound is a chat message on its way to the store.
type inbound struct {
	protocol.ChatMessage
	connector    fleet.Status
	connection   core.Connection
	owner        core.User
	conversation string
	message      core.Message
	files        []*storage.Upload
	// missing means that some file could not be fetched, so its hash is not known.
	missing bool
}

// Receive stores a chat message with its files and its job, and only then accepts it. It is a fleet.ChatHandler.
func (r *Runner) Receive(ctx context.Context, connectorID core.ConnectorID, channelID, conversation string, m protocol.ChatMessage) protocol.ChatAck {
	status, err := r.receive(ctx, connectorID, channelID, &inbound{ChatMessage: m, conversation: conversation})
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return protocol.Reject(m.ID, refusal)
	}
	switch core.KindOf(err) {
	case core.NotFound:
		return protocol.Reject(m.ID, protocol.Errorf(protocol.CodeConnectionNotFound, "the channel is nobody's connection"))
	case core.Invalid, core.TooLarge:
		return protocol.Reject(m.ID, protocol.Errorf(protocol.CodeInvalidArguments, "%v", err))
	case core.TooMany:
		return protocol.Reject(m.ID, protocol.Busyf("%v", err))
	}
	if err != nil {
		if ctx.Err() == nil {
			r.warn("cannot store a chat message", err, zap.String("connector", string(connectorID)))
		}
		return protocol.Reject(m.ID, protocol.Busyf("the server cannot store the message now"))
	}
	return protocol.ChatAck{Status: status}
}

func (r *Runner) receive(ctx context.Context, connectorID core.ConnectorID, channelID string, in *inbound) (status string, err error) {
	if in.connector, err = r.Fleet.Find(ctx, connectorID); err != nil {
		return "", err
	}
	if in.connection, err = r.Store.ConnectionOfChannel(ctx, connectorID, channelID); err != nil {
		return "", err
	}
	if in.owner, err = r.Store.User(ctx, in.connection.UserID); err != nil {
		return "", err
	}
	switch {
	case in.owner.Disabled:
		return "", protocol.Errorf(protocol.CodeNotAuthenticated, "the connection's user is disabled")
	case len(in.ID) > maxKeyBytes || len(in.conversation) > maxKeyBytes:
		return "", core.NewError(core.Invalid, "message.id_too_long", maxKeyBytes)
	case in.conversation != core.Storable(in.conversation):
		return "", core.NewError(core.Invalid, "message.bad_conversation_key")
	}
	r.learnRecipient(ctx, in.connection)
	sender := cmp.Or(in.Sender, &protocol.Sender{Owner: !in.connector.Shared})
	if in.Sender != nil && !sender.Owner && in.Conversation != nil && in.Conversation.Kind == protocol.KindDirect {
		return protocol.ChatAccepted, nil // a stranger's direct message is dropped
	}
	in.message = core.Message{Text: in.Text, Detail: core.Detail{Origin: core.OriginChat, Sender: core.Clip(sender.DisplayName, maxNameBytes),
		Stranger: !sender.Owner, Indirect: in.Indirect, Quote: core.Clip(in.Quote, maxQuoteBytes)}}
	defer func() {
		for _, f := range in.files {
			f.Close()
		}
	}()
	if err := r.fetchFiles(ctx, in); err != nil {
		return "", err
	}
	err = r.Store.Write(ctx, storage.OnUser(in.owner.ID), func(ctx context.Context, tx *storage.Tx) (err error) {
		status, err = r.store(ctx, tx, in)
		return err
	})
	return status, err
}

// learnRecipient sees to it that the channel's present login is stored, which decides the message's session.
// The first message of a new login can overtake the Descriptor that tells of it.
func (r *Runner) learnRecipient(ctx context.Context, c core.Connection) {
	if c.Status().NeedsLogin() || c.AuthSessionID != "" {
		r.Fleet.Refresh(ctx, c)
		return
	}
	_, _ = r.Fleet.Open(ctx, c, 0) // on a new link, this stores the Descriptor
}

// fetchFiles downloads a message's files. One that cannot be had never costs the text: a line says what is missing.
func (r *Runner) fetchFiles(ctx context.Context, in *inbound) error {
	budget := 4 * r.MaxFileBytes
	for i, f := range in.Files {
		limit := min(budget, r.MaxFileBytes)
		if i >= MaxMessageFiles {
			limit = -1
		}
		stored, err := r.Fleet.Download(ctx, in.owner.ID, in.connector.Client, f, limit)
		switch {
		case fleet.IsFinal(err):
			in.missing = true
			in.message.Text = strings.TrimSpace(in.message.Text + "\n\n" + texts.In(in.owner.Language, "message.file_not_received", core.Clip(f.Name, maxNameBytes), err))
		case err != nil:
			return protocol.Busyf("the message's file could not be fetched: %v", err)
		default:
			budget -= stored.Size
			in.files = append(in.files, stored)
		}
	}
	return nil
}

// fingerprint is "<keyed hash of the text>/<hash of the files>". Files count by content, not by ref.
// The text may hold a password, which an unkeyed hash would let a reader of the store guess.
func (in *inbound) fingerprint(sealer *secret.Sealer) (text, files string) {
	text = sealer.Digest([]byte(in.Text)) + "/"
	if in.missing || len(in.Files) == 0 {
		return text, fmt.Sprint(len(in.Files), "/")
	}
	hash := sha256.New()
	for _, f := range in.files {
		hash.Write([]byte(f.SHA256))
	}
	return text, fmt.Sprintf("%d/%x", len(in.Files), hash.Sum(nil))
}

// sameContent compares fingerprints, either of which may lack the hash of its files.
func sameContent(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

func (r *Runner) store(ctx context.Context, tx *storage.Tx, in *inbound) (string, error) {
	text, files := in.fingerprint(r.Store.Sealer())
	unkeyed := fmt.Sprintf("%x/", sha256.Sum256([]byte(in.Text))) // as a store of format 1 may hold it
	switch known, err := tx.Receipt(ctx, string(in.connection.ID), in.conversation, in.ID); {
	case err != nil:
		return "", err
	case known == "":
	case sameContent(known, text+files), sameContent(known, unkeyed+files):
		return protocol.ChatDuplicate, nil
	default:
		return "", core.NewError(core.Invalid, "message.id_reused")
	}
	s, err := chatSession(ctx, tx, in)
	if err != nil {
		return "", err
	}
	for _, f := range in.files {
		f.UserID, f.SessionID = s.UserID, s.ID
		if err := tx.AddFile(ctx, f); err != nil {
			return "", err
		}
		in.message.Files = append(in.message.Files, f.File)
	}
	s.Inbound++
	if err := errors.Join(tx.AddReceipt(ctx, string(in.connection.ID), in.conversation, in.ID, text+files), r.releaseHeld(ctx, tx, &s)); err != nil {
		return "", err
	}
	return protocol.ChatAccepted, r.Accept(ctx, tx, in.owner, s, &in.message)
}

// chatSession finds the conversation's session, or makes it.
func chatSession(ctx context.Context, tx *storage.Tx, in *inbound) (core.Session, error) {
	where := cmp.Or(in.Conversation, &protocol.Conversation{})
	kind := core.KindDirect
	if where.Kind == protocol.KindGroup || in.message.Stranger {
		kind = core.KindGroup
	}
	s, err := tx.SessionOf(ctx, in.owner.ID, in.connection.ID, in.conversation)
	if !core.IsNotFound(err) {
		if in.Conversation != nil {
			s.Kind = kind // after a new login, the same key may be another chat
		}
		return s, err
	}
	s = NewSession(in.owner.ID, kind, tx.Clock.Now())
	s.ConnectionID, s.ConnectorID, s.Conversation = in.connection.ID, in.connector.ID, in.conversation
	if s.Title = in.connector.Card.Connector.Name; where.Title != "" {
		s.Title += ": " + core.Clip(where.Title, maxNameBytes)
	} else if kind == core.KindDirect && in.message.Sender != "" {
		s.Title += ": " + in.message.Sender
	}
	return s, tx.SaveSession(ctx, s)
}
