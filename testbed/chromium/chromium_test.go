package chromium_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xagent-fleet/xagent/testbed/chromium"
)

func TestBrowserReachesLoopbackInItsLanguage(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "<title>%s</title>", r.Header.Get("Accept-Language"))
	}))
	defer site.Close()
	ctx := chromium.Start(t, chromium.Options{Language: "zh-CN"})
	if err := chromedp.Do(ctx, chromedp.Navigate(strings.Replace(site.URL, "127.0.0.1", "shop.test", 1))); err != nil {
		t.Fatal(err)
	}
	if title, err := chromedp.Run(ctx, chromedp.Title()); err != nil || !strings.HasPrefix(title, "zh-CN") {
		t.Fatalf("the site saw the language %q (%v)", title, err)
	}
}
