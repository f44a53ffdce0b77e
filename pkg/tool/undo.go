package tool

import (
	"errors"
	"time"
)

// The limits of Undos.
const (
	// UndoLifetime is how long a change can be undone.
	UndoLifetime = 7 * 24 * time.Hour
	// MaxUndoBytes is the size of one record.
	MaxUndoBytes = 64 << 20
)

// The reasons why a record cannot be kept. The approval of its change must say so beforehand: see Undos.Room.
var (
	ErrUndoTooLarge = errors.New("the record is larger than MaxUndoBytes")
	ErrUndosFull    = errors.New("the room for undo records is used up")
)

// Undos durably keeps, sealed, what undoes one user's changes to one resource. A record's format is the tool's own,
// and later releases must read it.
type Undos interface {
	// Room reports, with ErrUndoTooLarge or ErrUndosFull, why a record of that size could not be kept now.
	Room(bytes int) error
	// Keep stores the record of the running call, and returns its undo_id. Call it before the change commits,
	// so that no crash leaves a change without its record. It fails as Room does.
	Keep(record []byte) (undoID string, err error)
	// Load returns a record. If there is none, its error is one that the user may read.
	Load(undoID string) ([]byte, error)
	// Forget removes the record of a change that certainly did not happen, or that has been undone.
	Forget(undoID string) error
}
