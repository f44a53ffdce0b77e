package ilink

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestAPollThatTimesOutInAnOutageFails(t *testing.T) {
	a, _ := polling(t)
	ended := make(chan struct{})
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "getupdates") {
			<-ended
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer broken.Close()
	defer close(ended)
	a.d.BaseURL = broken.URL
	a.pollTimeout = time.Millisecond
	if _, err := a.Poll(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "HTTP 502") {
		t.Errorf("got %v", err)
	}
}
