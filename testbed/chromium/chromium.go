// Package chromium starts a throw-away headless Chromium for tests that drive it with chromedp.
// The browser reaches loopback only: localhost and names under .test lead to 127.0.0.1,
// and every other name or address fails.
package chromium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// Options describes a browser. The zero value is an English one of 1280 by 900 pixels.
type Options struct {
	// Extension is the folder of an unpacked extension to load, or several, with commas between them.
	Extension string
	// Language is a tag such as "zh-CN", for Accept-Language and for the browser's own texts.
	Language      string
	Width, Height int
}

// Path finds Chromium on PATH.
func Path() (string, error) {
	for _, name := range []string{"chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("Chromium is not on PATH: install the package chromium")
}

// Start returns the chromedp context of a new browser's first tab. The browser ends with the test.
// chromedp.NewContext on the result opens another tab.
func Start(t testing.TB, o Options) context.Context {
	t.Helper()
	ctx, stop, err := launch(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return ctx
}

// launch starts a browser. Stop ends it and removes its profile.
func launch(o Options) (ctx context.Context, stop func(), err error) {
	path, err := Path()
	if err != nil {
		return nil, nil, err
	}
	language := cmp.Or(o.Language, "en-US")
	// chromedp adds --no-sandbox for root, and for nobody else.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.WindowSize(cmp.Or(o.Width, 1280), cmp.Or(o.Height, 900)),
		chromedp.Env("LANGUAGE="+strings.ReplaceAll(language, "-", "_")),
		chromedp.Flag("lang", language),
		chromedp.Flag("accept-lang", language),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules",
			"MAP localhost 127.0.0.1, MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	if o.Extension != "" {
		// An extension must cope with a browser as people run it, which slows its hidden tabs and blocks pop-ups.
		options = append(options,
			chromedp.Flag("disable-extensions", false),
			chromedp.Flag("load-extension", o.Extension),
			chromedp.Flag("disable-background-timer-throttling", false),
			chromedp.Flag("disable-popup-blocking", false))
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopTab := chromedp.NewContext(allocator)
	stop = func() {
		stopTab()
		stopAllocator()
	}
	if err := chromedp.Do(ctx); err != nil {
		stop()
		return nil, nil, fmt.Errorf("starting Chromium: %w", err)
	}
	return ctx, stop, nil
}
