package core

const (
	defaultPageSize = 50
	// MaxPageSize bounds a page of any list.
	MaxPageSize = 1000
)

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

// Page is part of a list. Next is the cursor of the following part, and is empty at the end.
type Page[T any] struct {
	Items []T
	Next  string
}
