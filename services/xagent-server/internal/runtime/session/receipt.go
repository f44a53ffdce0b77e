package session

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// claimMessageID stores the receipt of a chat message, and reports whether this is its first arrival.
//
// A receipt is "<hash of the text>/<number of files>/<hash of the files>". The text's hash is keyed, because the text
// may hold a password, which an unkeyed hash would let a reader of the store guess.
func (svc *Service) claimMessageID(ctx context.Context, tx *storage.Tx, in *inbound) (first bool, err error) {
	connection := string(in.connection.ID)
	known, err := tx.Receipt(ctx, connection, in.conversation, in.ID)
	if err != nil {
		return false, err
	}
	files := in.filesFingerprint()
	receipt := svc.store.Sealer().Digest([]byte(in.Text)) + "/" + files
	if known == "" {
		return true, tx.AddReceipt(ctx, connection, in.conversation, in.ID, receipt)
	}
	inFormat1 := fmt.Sprintf("%x/%s", sha256.Sum256([]byte(in.Text)), files)
	if sameContent(known, receipt) || sameContent(known, inFormat1) {
		return false, nil
	}
	return false, core.NewError(core.Invalid, "message.id_reused")
}

// filesFingerprint counts files by their content, since a repeat may bring them under new refs.
func (in *inbound) filesFingerprint() string {
	if in.fileMissing || len(in.Files) == 0 {
		return fmt.Sprint(len(in.Files), "/")
	}
	hash := sha256.New()
	for _, upload := range in.uploads {
		hash.Write([]byte(upload.SHA256))
	}
	return fmt.Sprintf("%d/%x", len(in.Files), hash.Sum(nil))
}

// sameContent compares receipts, either of which may lack the hash of its files.
func sameContent(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }
