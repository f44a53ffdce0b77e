package devtools

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

const (
	maxFrames   = 100
	maxRequests = 1000
)

// tab mirrors what a tab's events have told.
type tab struct {
	transport Transport
	id        driver.TabID

	mu      sync.Mutex
	state   tabState
	changed chan struct{} // closed and replaced with each update
}

type tabState struct {
	gone, crashed bool
	dialog        *core.Dialog
	mainFrame     string
	// navigating lasts from the start of the main frame's navigation until its answer arrives.
	// The browser holds back commands for that time.
	navigating bool
	// parsing lasts from then until the document is built.
	parsing bool
	// navigated says that the main frame has had a new document.
	navigated bool
	// busy holds the frames and the scripts' requests that have begun to load during this action.
	busy map[string]bool
	// sessions says of the tab's own session ("") and of each cross-site frame's whether it is set up.
	sessions map[string]bool
	// parents maps a frame's session to the one that it is attached through.
	parents map[string]string
	// chooser is the file field whose chooser the last click would have opened.
	chooser *driver.Element
}

func newTab(transport Transport, id driver.TabID) *tab {
	return &tab{
		transport: transport,
		id:        id,
		changed:   make(chan struct{}),
		state: tabState{
			busy:     map[string]bool{},
			sessions: map[string]bool{"": false},
			parents:  map[string]string{},
		},
	}
}

func (t *tab) update(edit func(*tabState)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	edit(&t.state)
	close(t.changed)
	t.changed = make(chan struct{})
}

// look reads the state.
func look[V any](t *tab, read func(*tabState) V) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return read(&t.state)
}

// await reports whether the state came to meet ok within the limit.
func (t *tab) await(ctx context.Context, limit time.Duration, ok func(*tabState) bool) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for {
		t.mu.Lock()
		met := ok(&t.state)
		changed := t.changed
		t.mu.Unlock()
		if met {
			return true
		}
		select {
		case <-changed:
		case <-timer.C:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// blocked says why the page cannot answer commands.
func (s *tabState) blocked() error {
	switch {
	case s.gone:
		return ErrNoTab
	case s.crashed:
		return errCrashed
	case s.dialog != nil:
		return errDialog
	}
	return nil
}

// eventParams has the fields of all the events that are followed.
type eventParams struct {
	Type           string `json:"type"`
	Message        string `json:"message"`
	DefaultPrompt  string `json:"defaultPrompt"`
	FrameID        string `json:"frameId"`
	RequestID      string `json:"requestId"`
	SessionID      string `json:"sessionId"`
	NavigationType string `json:"navigationType"`
	BackendNodeID  int64  `json:"backendNodeId"`
	Frame          struct {
		ID       string `json:"id"`
		ParentID string `json:"parentId"`
	} `json:"frame"`
	TargetInfo struct {
		Type string `json:"type"`
	} `json:"targetInfo"`
}

// handlers has the events that are followed. The extension relays these alone.
var handlers = map[string]func(s *tabState, session string, e eventParams){
	"Page.javascriptDialogOpening": func(s *tabState, _ string, e eventParams) {
		s.dialog = &core.Dialog{Type: e.Type, Message: e.Message, Default: e.DefaultPrompt}
	},
	"Page.javascriptDialogClosed": func(s *tabState, _ string, _ eventParams) { s.dialog = nil },
	"Page.fileChooserOpened": func(s *tabState, _ string, e eventParams) {
		s.chooser = &driver.Element{Frame: e.FrameID, Node: e.BackendNodeID}
	},
	"Page.frameStartedNavigating": func(s *tabState, _ string, e eventParams) {
		if e.FrameID == s.mainFrame && e.NavigationType != "sameDocument" && e.NavigationType != "historySameDocument" {
			s.navigating = true
		}
	},
	"Page.frameStartedLoading": func(s *tabState, _ string, e eventParams) { s.begin(e.FrameID) },
	"Page.frameNavigated": func(s *tabState, session string, e eventParams) {
		if session == "" && e.Frame.ParentID == "" {
			clear(s.busy)
			s.mainFrame = e.Frame.ID
			s.navigated = true
			s.navigating = false
			s.crashed = false
			s.dialog = nil
			s.parsing = e.Type != "BackForwardCacheRestore"
			if s.parsing {
				s.begin(e.Frame.ID)
			}
		}
	},
	"Page.domContentEventFired": func(s *tabState, session string, _ eventParams) {
		if session == "" {
			s.parsing = false
		}
	},
	"Page.frameStoppedLoading": func(s *tabState, _ string, e eventParams) {
		delete(s.busy, e.FrameID)
		if e.FrameID == s.mainFrame {
			s.navigating = false
			s.parsing = false
		}
	},
	"Page.frameDetached": func(s *tabState, _ string, e eventParams) { delete(s.busy, e.FrameID) },
	"Network.requestWillBeSent": func(s *tabState, _ string, e eventParams) {
		if e.Type == "XHR" || e.Type == "Fetch" || e.Type == "Script" {
			s.begin(e.RequestID)
		}
	},
	"Network.loadingFinished": func(s *tabState, _ string, e eventParams) { delete(s.busy, e.RequestID) },
	"Network.loadingFailed":   func(s *tabState, _ string, e eventParams) { delete(s.busy, e.RequestID) },
	"Inspector.targetCrashed": func(s *tabState, session string, _ eventParams) {
		if session == "" {
			s.crashed = true
		}
	},
	"Target.attachedToTarget": func(s *tabState, session string, e eventParams) {
		if e.TargetInfo.Type == "iframe" && len(s.sessions) < maxFrames {
			s.sessions[e.SessionID] = false
			s.parents[e.SessionID] = session
		}
	},
	"Target.detachedFromTarget": func(s *tabState, _ string, e eventParams) { s.detach(e.SessionID) },
}

func (s *tabState) begin(id string) {
	if len(s.busy) < maxRequests {
		s.busy[id] = true
	}
}

func (s *tabState) detach(session string) {
	if session == "" {
		return
	}
	delete(s.sessions, session)
	delete(s.parents, session)
	for child, parent := range maps.Clone(s.parents) {
		if parent == session {
			s.detach(child)
		}
	}
}

func (t *tab) event(session, method string, params json.RawMessage) {
	handle := handlers[method]
	if handle == nil {
		return
	}
	var e eventParams
	if len(params) > 0 {
		if err := json.Unmarshal(params, &e); err != nil {
			return
		}
	}
	t.update(func(s *tabState) { handle(s, session, e) })
}
