package backup

import (
	"context"
	"fmt"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Choices are those of the person who restores.
type Choices struct {
	// Replace allows the loss of what the database holds.
	Replace bool
	// Resume lets unfinished work go on. That is safe only if no server has run since the backup.
	Resume bool
	// Halt ends the unfinished work, in the restore's own transaction. It is not called with Resume.
	Halt storage.Change
	// By is named in the audit log.
	By core.User
}

// Restored is what a restore has loaded.
type Restored struct {
	Rows int64
	// AsOf is when the backup was taken.
	AsOf time.Time
	// Connectors are the ids of those that are registered. Their own state is not in a backup.
	Connectors []string
}

// Restore loads the backup in one transaction. On an error the database keeps what it had.
func (r *Reader) Restore(ctx context.Context, to storage.Options, how Choices) (Restored, error) {
	restored := Restored{AsOf: r.header.CreatedAt}
	load := storage.Load{
		Origin:  storage.Origin{Format: r.header.Schema, KeyCheck: r.header.KeyCheck},
		Replace: how.Replace,
		Fill:    r.fill,
		Finish: func(ctx context.Context, tx *storage.Tx) error {
			restored.Rows = r.rows
			return finish(ctx, tx, how, &restored)
		},
	}
	if err := load.Into(ctx, to); err != nil {
		return Restored{}, err
	}
	return restored, nil
}

// finish ends what was unfinished, notes the connectors, and records the restore in the audit log.
func finish(ctx context.Context, tx *storage.Tx, how Choices, restored *Restored) error {
	if !how.Resume {
		if err := how.Halt(ctx, tx); err != nil {
			return fmt.Errorf("end the unfinished work: %w", err)
		}
	}
	var err error
	restored.Connectors, err = tx.ConnectorIDs(ctx)
	if err != nil {
		return err
	}
	detail := fmt.Sprintf("%d rows, resume %t", restored.Rows, how.Resume)
	return tx.AuditChange(ctx, how.By, "backup.restore", restored.AsOf.Format(time.RFC3339), detail)
}
