package connector

import (
	"strings"
	"testing"
	"time"
)

func TestAParentCanOnlyShortenTheDrain(t *testing.T) {
	for word, want := range map[string]time.Duration{
		"":                       drainTime,
		"3.5s\n":                 3500 * time.Millisecond,
		"0s\n":                   0,
		"1h\n":                   drainTime,
		strings.Repeat("y", 999): drainTime,
	} {
		var p parentProcess
		stopped := false
		p.await(strings.NewReader(word), func() { stopped = true })
		if got := p.drainTime(); got != want || !stopped {
			t.Errorf("%.10q gave %s, and stopped is %t", word, got, stopped)
		}
	}
}
