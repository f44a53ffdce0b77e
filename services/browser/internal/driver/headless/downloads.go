package headless

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/chromedp/cdproto/browser"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

// maxDownloads bounds the downloads that run or wait to be collected. Any more are canceled.
const maxDownloads = 20

type download struct {
	guid, name, problem string
	ended               bool
}

func (p *pipe) downloadEvent(m message) {
	var e struct {
		GUID     string  `json:"guid"`
		Name     string  `json:"suggestedFilename"`
		State    string  `json:"state"`
		Total    float64 `json:"totalBytes"`
		Received float64 `json:"receivedBytes"`
	}
	if json.Unmarshal(m.Params, &e) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	drop := func() {
		p.post("", browser.CommandCancelDownload, browser.CancelDownloadParams{GUID: e.GUID})
		_ = os.Remove(p.path(e.GUID))
	}
	i := slices.IndexFunc(p.downloads, func(d *download) bool { return d.guid == e.GUID })
	switch {
	case m.Method == "Browser.downloadWillBegin" && len(p.downloads) < maxDownloads:
		p.downloads = append(p.downloads, &download{guid: e.GUID, name: e.Name})
	case m.Method == "Browser.downloadWillBegin":
		p.overflow = cmp.Or(p.overflow, &download{guid: e.GUID, name: e.Name, ended: true,
			problem: fmt.Sprintf("%d downloads were already waiting, so it and any later ones were canceled", maxDownloads)})
		drop()
	case i < 0 || p.downloads[i].problem != "":
		if e.State != "canceled" {
			drop()
		}
	case max(e.Total, e.Received) > float64(p.options.MaxDownloadBytes):
		p.downloads[i].ended, p.downloads[i].problem = true, fmt.Sprintf("it is larger than %d bytes", p.options.MaxDownloadBytes)
		drop()
	case e.State == "canceled":
		p.downloads[i].ended, p.downloads[i].problem = true, "it broke off"
	case e.State == "completed":
		p.downloads[i].ended = true
	}
}

func (p *pipe) path(guid string) string {
	return filepath.Join(p.options.downloads(), filepath.Base(guid))
}

func (p *pipe) Downloads(context.Context) (ended []driver.Download, running int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.overflow != nil {
		p.downloads, p.overflow = append(p.downloads, p.overflow), nil
	}
	p.downloads = slices.DeleteFunc(p.downloads, func(d *download) bool {
		if d.ended {
			ended = append(ended, driver.Download{Name: d.name, Problem: d.problem, Save: func(_ context.Context, w io.Writer) error { return move(w, p.path(d.guid)) }})
		}
		return d.ended
	})
	return ended, len(p.downloads), nil
}

func move(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer os.Remove(path)
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}
