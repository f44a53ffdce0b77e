package console

import (
	"slices"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// preview is what a turn has said that is not a message yet.
type preview struct {
	// draftID and draft are the answer that the model is writing.
	draftID string
	draft   []byte
	// progress says why there is no answer yet.
	progress string
	// announced holds the Seq of each message that was announced after the last of these.
	announced []int64
	// overtaken means that a reply has come after them, so they are not shown.
	overtaken bool
}

// note follows a session's events, and reports whether the page must be read again.
func (p *preview) note(e core.Event) bool {
	switch e.Type {
	case core.EventDelta:
		if e.MessageID != p.draftID {
			p.draftID, p.draft = e.MessageID, nil
		}
		if len(p.draft) < maxMarkdownBytes {
			p.draft = append(p.draft, e.Text...)
		}
		hadProgress := p.progress != ""
		p.progress, p.announced, p.overtaken = "", nil, false
		return hadProgress
	case core.EventProgress:
		if p.overtaken {
			p.draft = nil
		}
		p.progress, p.announced, p.overtaken = e.Text, nil, false
	case core.EventMessage:
		if e.MessageID == p.draftID {
			p.draft = nil
		}
		if len(p.announced) < maxMessages {
			p.announced = append(p.announced, e.Seq)
		}
	case core.EventState:
		if e.State != core.StateRunning {
			p.draft, p.progress = nil, ""
		}
	}
	return true
}

// settle drops what the stored messages have replaced. A message that is queued meanwhile replaces nothing.
func (p *preview) settle(messages []core.Message) {
	var lastReply int64
	for _, m := range messages {
		if m.ID == p.draftID {
			p.draft = nil
		}
		if m.Turn != m.Seq {
			lastReply = max(lastReply, m.Seq)
		}
	}
	if slices.Contains(p.announced, lastReply) {
		p.overtaken = true
	}
}

func (v *visit) draftText() string {
	if v.feed == nil || v.feed.overtaken {
		return ""
	}
	return string(v.feed.draft)
}

func (v *visit) progressText() string {
	if v.feed == nil || v.feed.overtaken || v.feed.progress == "" {
		return v.t("Working…")
	}
	return v.feed.progress
}
