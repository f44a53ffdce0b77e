// Package driver is the contract for what a browser can do. It is cut in three, so that
// each user gets only its part: tools act, perception reads, and only the api layer takes pictures.
//
// An error that a user may read is a *protocol.Error. Calls on one Driver are made one at a time.
package driver

import (
	"context"
	"io"

	"github.com/xagent-fleet/xagent/services/browser/internal/core"
)

// Driver is one user's browser.
type Driver interface {
	Actor
	Reader
	Camera
}

// Actor operates pages. An action returns once the page has settled or opened a dialog.
// It is never repeated: where its effect cannot be known, the error is outcome_unknown.
type Actor interface {
	Checker
	// Tabs lists the tabs that may be used, oldest first.
	Tabs(ctx context.Context) ([]Tab, error)
	// OpenTab opens a blank tab.
	OpenTab(ctx context.Context) (TabID, error)
	CloseTab(ctx context.Context, tab TabID) error
	// Navigate takes an address from core.ParseURL.
	Navigate(ctx context.Context, tab TabID, url string) error
	// Settle waits for a tab that a page has just opened.
	Settle(ctx context.Context, tab TabID) error
	// Travel moves through the tab's history: -1 is back, 1 is forward and 0 reloads.
	Travel(ctx context.Context, tab TabID, steps int) error
	// Click refuses an element that is covered, disabled or gone, and then clicks nothing.
	Click(ctx context.Context, el Element, count int) error
	// Type replaces a field's content, or adds to its end.
	Type(ctx context.Context, el Element, text string, add bool) error
	// Select chooses the options of a list, by label or value.
	Select(ctx context.Context, el Element, options []string) error
	// Press sends a stroke to an element, or to whatever has the focus if el has only a Tab.
	Press(ctx context.Context, el Element, key core.Key) error
	// Scroll moves the area that holds an element, or the page if el has only a Tab.
	// It returns how far down that area then is, from 0 to 1.
	Scroll(ctx context.Context, el Element, direction Direction) (float64, error)
	// Upload gives a file to a file field, or to the file chooser that a click on el opens.
	Upload(ctx context.Context, el Element, file File) error
	AnswerDialog(ctx context.Context, tab TabID, accept bool, text string) error
	// Downloads hands over each ended download once, and counts those that still run.
	Downloads(ctx context.Context) (ended []Download, running int, err error)
}

// Checker says why an Actor would refuse an action, as far as that shows beforehand. It changes nothing,
// not even the focus, and reaches no address.
type Checker interface {
	CheckClick(ctx context.Context, el Element) error
	CheckType(ctx context.Context, el Element, text string, add bool) error
	CheckSelect(ctx context.Context, el Element, options []string) error
	CheckTravel(ctx context.Context, tab TabID, steps int) error
	CheckAddress(url string) error
}

// Reader reads pages.
type Reader interface {
	Snapshot(ctx context.Context, tab TabID) (*Snapshot, error)
}

// Camera pictures a tab's viewport, and never another tab's.
type Camera interface {
	Screenshot(ctx context.Context, tab TabID) ([]byte, error)
}

// TabID names a tab of one browser.
type TabID string

// Tab is an open tab.
type Tab struct {
	ID    TabID  `json:"id"`
	URL   string `json:"url"`
	Title string `json:"title"`
	// Active marks the tab that the user is looking at.
	Active bool `json:"active,omitempty"`
}

// Element names one node of one document. It never comes to mean another.
type Element struct {
	Tab             TabID
	Frame, Document string
	Node            int64
}

// Direction is where to scroll: up, down, left, right, top or bottom. Empty brings an element into view.
type Direction string

// File is a file to upload.
type File struct {
	Name, MIMEType string
	Content        io.Reader
}

// Download is a file that a page has handed to the browser.
type Download struct {
	Name string
	// Problem says why there is no file.
	Problem string
	// Save writes the content. It works once.
	Save func(ctx context.Context, w io.Writer) error
}

// Snapshot is a tab at one moment. It has no Root while a dialog is open or there is a Problem.
type Snapshot struct {
	URL, Title string
	Dialog     *core.Dialog
	// Problem says why there is nothing to read.
	Problem string
	Root    *Node
}

// Roles that a driver gives, beside those of ARIA and of the browser.
const (
	RoleText  = "text"
	RoleFrame = "frame"
)

// Node is a node of the accessibility tree. A node without a Role only groups its children.
type Node struct {
	Role, Name, Value string
	// URL is where a link leads, or the address of a frame.
	URL string
	// States has words such as "checked", "disabled" and "level=2".
	States []string
	// Operable marks what takes input though its role may not say so, such as a div with a pointer cursor.
	Operable bool
	Editable bool
	Focused  bool
	// Secret marks a password field. It has no Value and no Children.
	Secret   bool
	Element  Element
	Children []*Node
}
