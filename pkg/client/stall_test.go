package client

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestTransfersThatTheConnectorStallsAreEnded(t *testing.T) {
	t.Parallel()
	over := make(chan struct{})
	defer close(over)
	c := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			_, _ = io.WriteString(w, "the start")
			_ = http.NewResponseController(w).Flush()
		}
		<-over
	}))
	c.stallTimeout = 200 * time.Millisecond
	_, _, downloadErr := c.Download(t.Context(), protocol.File{Ref: "ref"}, 100)
	_, uploadErr := c.Upload(t.Context(), "ch", "endless", "", rand.Reader)
	for _, err := range []error{downloadErr, uploadErr} {
		if !strings.Contains(fmt.Sprint(err), "timed out") {
			t.Errorf("got %v", err)
		}
	}
}

func TestASlowTransferIsNotAStalledOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, watchdog := watch(t.Context(), time.Minute)
		defer watchdog.stop()
		body := watchedReader{rand.Reader, watchdog}
		for range 10 {
			time.Sleep(50 * time.Second)
			if _, err := body.Read(make([]byte, 1)); err != nil || ctx.Err() != nil {
				t.Fatalf("got %v, %v", err, ctx.Err())
			}
		}
		time.Sleep(61 * time.Second)
		if ctx.Err() == nil {
			t.Fatal("a minute without progress did not end it")
		}
	})
}
