package rest

import (
	"strconv"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Paging is the input of a list. Huma sees only an embedded type that is exported.
type Paging struct {
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Limit  int    `query:"limit" minimum:"0" doc:"The size of a page. More than 1000 counts as 1000."`
}

func (p Paging) paging() core.Paging { return core.Paging{Cursor: p.Cursor, Size: p.Limit} }

// listUnder is the input of a list that belongs to one object.
type listUnder struct {
	Path
	Paging
}

type list[V any] struct {
	Items []V    `json:"items" nullable:"false"`
	Next  string `json:"next,omitempty" doc:"The cursor of the following page; absent on the last."`
}

// views never returns nil, so that an empty list is [] in JSON.
func views[T, V any](all []T, view func(T) V) []V {
	out := make([]V, len(all))
	for i, item := range all {
		out[i] = view(item)
	}
	return out
}

// orEmpty turns a nil list, which is null in JSON, into an empty one.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func listOf[T, V any](page core.Page[T], view func(T) V) list[V] {
	return list[V]{Items: views(page.Items, view), Next: page.Next}
}

// pageOf pages a list that the server bounds and reads whole. Without a limit it returns all of it.
// The cursor is the number of items to skip.
func pageOf[T, V any](all []T, p Paging, view func(T) V) (list[V], error) {
	start := 0
	if p.Cursor != "" {
		skipped, err := strconv.Atoi(p.Cursor)
		if err != nil || skipped < 0 {
			return list[V]{}, core.NewError(core.Invalid, "request.cursor_of_other_list")
		}
		start = min(skipped, len(all))
	}
	page := core.Page[T]{Items: all[start:]}
	size := min(p.Limit, core.MaxPageSize)
	if size > 0 && size < len(page.Items) {
		page.Items = page.Items[:size]
		page.Next = strconv.Itoa(start + size)
	}
	return listOf(page, view), nil
}
