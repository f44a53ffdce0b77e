package headless

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestDownloadsPastTheLimitAreReportedOnce(t *testing.T) {
	commands, err := os.Create(t.TempDir() + "/commands")
	if err != nil {
		t.Fatal(err)
	}
	defer commands.Close()
	p := &pipe{options: Options{Dir: t.TempDir()}, process: &process{commands: commands}}
	for i := range maxDownloads + 2 {
		p.downloadEvent(message{
			Method: "Browser.downloadWillBegin",
			Params: fmt.Appendf(nil, `{"guid":"%d","suggestedFilename":"%[1]d.txt"}`, i),
		})
	}
	ended, running, _ := p.Downloads(t.Context())
	if running != maxDownloads || len(ended) != 1 || ended[0].Name != "20.txt" ||
		!strings.Contains(ended[0].Problem, "20 downloads were already waiting") {
		t.Errorf("%d run, and these have ended: %+v", running, ended)
	}
	if sent, _ := os.ReadFile(commands.Name()); strings.Count(string(sent), "Browser.cancelDownload") != 2 {
		t.Errorf("the browser was sent %q", sent)
	}
	if again, _, _ := p.Downloads(t.Context()); len(again) > 0 {
		t.Errorf("reported again: %+v", again)
	}
}
