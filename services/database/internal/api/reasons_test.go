package api

import (
	"context"
	"errors"
	"io"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

func TestEveryReasonIsTranslated(t *testing.T) {
	reasons := driver.Reasons
	refused := errors.Join(errors.New("dial"), syscall.ECONNREFUSED)
	for _, cause := range []error{io.EOF, context.DeadlineExceeded, errors.New("other"), refused} {
		reasons = append(reasons, driver.NetworkError(cause).Error())
	}
	chinese := Definition("1", nil).Translations["zh-CN"]
	between := regexp.MustCompile("[:;] ")
	for _, reason := range reasons {
		for _, piece := range between.Split(reason, -1) {
			if chinese[reason] == "" && chinese[piece] == "" {
				t.Errorf("%q has no translation", piece)
			}
		}
	}
}

func TestRetriesSlowDownWithinBounds(t *testing.T) {
	for outage, want := range map[time.Duration]time.Duration{
		0: time.Second, 20 * time.Second: 5 * time.Second, 24 * time.Hour: 30 * time.Second,
	} {
		if got := retryPause(driver.Unreachable, outage); got != want {
			t.Errorf("after %s the pause is %s, want %s", outage, got, want)
		}
	}
	if got := retryPause(driver.NotAdmitted, 24*time.Hour); got != time.Hour {
		t.Errorf("a refusal is tried again after %s", got)
	}
}
