package core

const (
	defaultPageSize = 50
	// MaxPageSize bounds a page of any list.
	MaxPageSize = 1000

	maxIdempotencyKeyBytes = 256
)

// Operator is who the audit log names for a change made on the command line or in the config file.
var Operator = User{Username: "(operator)", Role: RoleAdmin}

// RequireAdmin refuses a user who is not an admin.
func (u User) RequireAdmin() error {
	if !u.IsAdmin() {
		return NewError(Forbidden, "user.admin_only")
	}
	return nil
}

// Paging selects a page of a list. Its zero value is the first page, of the default size.
type Paging struct {
	Cursor string
	Size   int
}

// Limit is the number of items that the page may have.
func (p Paging) Limit() int {
	if p.Size <= 0 {
		return defaultPageSize
	}
	return min(p.Size, MaxPageSize)
}

// CheckIdempotencyKey refuses a key that is too long to store.
func CheckIdempotencyKey(key string) error {
	if len(key) > maxIdempotencyKeyBytes {
		return NewError(Invalid, "request.idempotency_key_too_long", maxIdempotencyKeyBytes)
	}
	return nil
}
