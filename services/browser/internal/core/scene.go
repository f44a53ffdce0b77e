// Package core holds the browser connector's plain types and rules: the Scene, keys, and web addresses.
package core

// Scene is all that a model perceives of a page.
type Scene struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	Tab   string `json:"tab,omitempty"`
	// Text has a line for each piece of text and each control, in the page's order.
	Text   string  `json:"text"`
	Dialog *Dialog `json:"dialog,omitempty"`
	// Truncated says that Text leaves out lines, before or after. NextOffset is the first one after.
	Truncated  bool `json:"truncated,omitempty"`
	NextOffset int  `json:"next_offset,omitempty"`
}

// Dialog is an open JavaScript dialog. The page stands still until it is answered.
type Dialog struct {
	// Type is alert, confirm, prompt or beforeunload.
	Type    string `json:"type"`
	Message string `json:"message"`
	Default string `json:"default,omitempty"`
}
