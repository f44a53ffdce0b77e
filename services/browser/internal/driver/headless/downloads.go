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

func (d *download) fail(problem string) {
	d.problem = problem
	d.ended = true
}

// downloadNews has the fields of both events of a download.
type downloadNews struct {
	GUID     string  `json:"guid"`
	Name     string  `json:"suggestedFilename"`
	State    string  `json:"state"`
	Total    float64 `json:"totalBytes"`
	Received float64 `json:"receivedBytes"`
}

func (p *pipe) downloadEvent(m message) {
	var news downloadNews
	if err := json.Unmarshal(m.Params, &news); err != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.Method == "Browser.downloadWillBegin" {
		p.downloadBegins(news)
	} else {
		p.downloadGoesOn(news)
	}
}

func (p *pipe) downloadBegins(news downloadNews) {
	d := &download{guid: news.GUID, name: news.Name}
	if len(p.downloads) < maxDownloads {
		p.downloads = append(p.downloads, d)
		return
	}
	d.fail(fmt.Sprintf("%d downloads were already waiting, so it and any later ones were canceled", maxDownloads))
	p.overflow = cmp.Or(p.overflow, d)
	p.dropDownload(d.guid)
}

func (p *pipe) downloadGoesOn(news downloadNews) {
	i := slices.IndexFunc(p.downloads, func(d *download) bool { return d.guid == news.GUID })
	if i < 0 || p.downloads[i].problem != "" {
		if news.State != "canceled" {
			p.dropDownload(news.GUID)
		}
		return
	}
	d := p.downloads[i]
	switch {
	case max(news.Total, news.Received) > float64(p.options.MaxDownloadBytes):
		d.fail(fmt.Sprintf("it is larger than %d bytes", p.options.MaxDownloadBytes))
		p.dropDownload(d.guid)
	case news.State == "canceled":
		d.fail("it broke off")
	case news.State == "completed":
		d.ended = true
	}
}

func (p *pipe) dropDownload(guid string) {
	p.post("", browser.CommandCancelDownload, browser.CancelDownloadParams{GUID: guid})
	_ = os.Remove(p.path(guid))
}

func (p *pipe) path(guid string) string {
	return filepath.Join(p.options.downloads(), filepath.Base(guid))
}

func (p *pipe) Downloads(context.Context) (ended []driver.Download, running int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.overflow != nil {
		p.downloads = append(p.downloads, p.overflow)
		p.overflow = nil
	}
	for _, d := range p.downloads {
		if d.ended {
			save := func(_ context.Context, w io.Writer) error { return move(w, p.path(d.guid)) }
			ended = append(ended, driver.Download{Name: d.name, Problem: d.problem, Save: save})
		}
	}
	p.downloads = slices.DeleteFunc(p.downloads, func(d *download) bool { return d.ended })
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
