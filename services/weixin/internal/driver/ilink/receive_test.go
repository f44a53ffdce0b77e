package ilink

import (
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
	"go.uber.org/zap"
)

// emptyStore has nothing, and takes nothing.
type emptyStore struct{ platform.Store }

func (emptyStore) View(func(platform.Tx) error) error { return nil }

func polling(t *testing.T) (*bot, *weixintest.Bot) {
	wx := weixintest.Start(t)
	wx.Set(func(r *weixintest.Rules) { r.RouteTag = "7" })
	d := New(Options{BaseURL: wx.URL, CDNURL: wx.CDNURL, RouteTag: "7", Log: zap.NewNop()})
	code, err := d.NewQR(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	phone := wx.Scan(code.Text(), "alice").Confirm()
	_, c, err := code.Poll(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return &bot{Credentials: c, d: d, env: platform.Env{Store: emptyStore{}}, pollTimeout: defaultPollTimeout}, phone
}

func TestABatchThatWasNotStoredIsOfferedAgain(t *testing.T) {
	a, phone := polling(t)
	phone.Say("only once from WeChat")
	for range 2 {
		if batch, err := a.Poll(t.Context(), ""); err != nil || len(batch.Updates) != 1 || batch.Cursor == "" {
			t.Fatalf("got %+v, %v", batch, err)
		}
	}
}

func TestAPollThatTimesOutIsEmpty(t *testing.T) {
	a, _ := polling(t)
	a.pollTimeout = time.Millisecond
	if batch, err := a.Poll(t.Context(), ""); err != nil || len(batch.Updates) != 0 || batch.Cursor != "" {
		t.Errorf("got %+v, %v", batch, err)
	}
}
