package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/registry"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/session"
)

// countUploads puts a proxy before the pager.
func (r *chatRig) countUploads() *atomic.Int32 {
	var uploads atomic.Int32
	target, err := url.Parse(r.backend.URL)
	r.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodPost {
			uploads.Add(1)
		}
		proxy.ServeHTTP(w, req)
	}))
	r.t.Cleanup(front.Close)
	_, err = r.Connectors.Update(r.t.Context(), r.Admin, pagerID, registry.Change{URL: &front.URL})
	r.must(err)
	return &uploads
}

// throttleAReplyWithAFile leaves such a reply pending, after it has been refused once.
func (r *chatRig) throttleAReplyWithAFile() {
	r.write("first", "/status")
	r.awaitReached("ann")
	chat := r.sessions()[0].ID
	f, err := r.Files.Save(r.t.Context(), r.Admin, "report.txt", "", strings.NewReader("figures"))
	r.must(err)
	_, err = r.Sessions.Post(r.t.Context(), r.Admin, session.Posting{SessionID: chat, FileIDs: []core.FileID{f.ID}})
	r.must(err)
	r.refuse(throttled)
	r.write("second", fmt.Sprintf(`/tool file_attach {"file_ref": %q}`, f.ID))
	r.hurry(1, 1)
}

// hurry moves the clock past the outbox's pauses until the pager has refused and delivered so many replies.
func (r *chatRig) hurry(refused, delivered int) {
	connectortest.Eventually(r.t, "the attempts", func() bool {
		if s := r.sessions()[0]; s.Sender == "" && s.SenderUntil > r.Clock.Time().UnixMilli() {
			r.Clock.Advance(time.Minute)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.refused >= refused && len(r.reached) == delivered
	})
}

func TestAThrottledReplyUploadsItsFileOnce(t *testing.T) {
	t.Parallel()
	r := newChatRig(t)
	uploads := r.countUploads()
	r.throttleAReplyWithAFile()
	r.hurry(2, 1)
	r.Restart()
	r.refuse(nil)
	r.hurry(1, 2)
	if uploads.Load() != 1 {
		t.Errorf("the file was uploaded %d times", uploads.Load())
	}
}

func TestAReplyWhoseUploadIsGoneUploadsItAgain(t *testing.T) {
	t.Parallel()
	r := newChatRig(t)
	uploads := r.countUploads()
	r.throttleAReplyWithAFile()
	r.mu.Lock()
	r.refusal = nil
	r.goneRef = r.lastRef
	r.mu.Unlock()
	r.hurry(1, 2)
	if uploads.Load() != 2 {
		t.Errorf("the file was uploaded %d times", uploads.Load())
	}
}

// A prompt changes when its call ends, and a connector refuses another text under an id that it has begun to send.
func TestAPromptThatWasDecidedBeforeItsResendDoesNotShowAsFailed(t *testing.T) {
	t.Parallel()
	r := newChatRig(t)
	r.AddConnector((&tally{}).start(t, connector.Info{CardID: tallyID, Version: "1.0.0"}).URL, connectortest.APIKey)
	_, err := r.Connections.Connect(t.Context(), r.Admin, tallyID, "", map[string]string{"resource_key": "left"})
	r.must(err)
	r.refuse(throttled)
	r.write("first", "/tool tally_add {}")
	r.hurry(1, 0)
	pending, err := r.Approvals.List(t.Context(), r.Admin, core.Paging{})
	r.must(err)
	_, err = r.Approvals.Decide(t.Context(), r.Admin, pending.Items[0].ID, core.Decision{})
	r.must(err)

	connectortest.Eventually(t, "the prompt to count as delivered", func() bool {
		if s := r.sessions()[0]; s.Sender == "" {
			r.refuse(protocol.Errorf(protocol.CodeInvalidArguments, "this message_id was used for other content"))
			r.Clock.Advance(time.Second)
		}
		page, err := r.Sessions.Messages(t.Context(), r.Admin, r.sessions()[0].ID, core.Paging{})
		r.must(err)
		return slices.ContainsFunc(page.Items, func(m core.Message) bool {
			return m.ApprovalID != "" && m.Delivery == core.DeliveryDelivered
		})
	})
}
