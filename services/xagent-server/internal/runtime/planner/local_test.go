package planner

import (
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/testbed/model"
)

// The cases in this file are what llama.cpp's server does with a small model.

func TestALocalServerMayTakeLongOverThePrompt(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		s := New()
		for url, want := range map[string]time.Duration{
			"http://llama:8080": s.reading,
			"localhost:8080":    s.reading,
			"":                  s.idle,
		} {
			to, _ := parseEndpoint(format, url, "")
			equal(t, url, s.firstSilence(to), want)
		}
		s.idle = 50 * time.Millisecond
		begun := model.Start(t, func(model.Request) model.Reply {
			time.Sleep(4 * s.idle)
			return model.Reply{Text: "a", Stall: true}
		})
		o := try(t, s, request(format, begun.URL(format)))
		equal(t, "deltas", len(o.deltas), 1)
		equal(t, "once it has begun", o.failure.GetMessage(), errIdle.Error())
	})
}

func TestAnImageForATextModelIsNoPassingFailure(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		fake := model.Start(t, model.Script(model.Reply{Error: model.NoVision()}))
		checkFailure(t, try(t, New(), request(format, fake.URL(format))).failure, "Turn off Vision", false)
	})
}

func TestCallsRepeatedUpToTheTokenLimit(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		whole := model.Call{Name: "db_query", Arguments: `{"sql": "select 1"}`}
		fake := model.Start(t, model.Script(model.Reply{
			Calls:      []model.Call{whole, whole, {Name: "db_query", Arguments: "{"}},
			TokenLimit: true,
		}))
		step := plan(t, request(format, fake.URL(format)))
		equal(t, "calls", len(step.Calls), 3)
		for _, c := range step.Calls {
			equal(t, c.Invalid, mentions(c.Invalid, "fewer calls"), true)
		}
	})
}
