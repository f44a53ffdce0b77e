package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/testbed/model"
)

// changeModel edits the rig's model, and returns its id.
func (r *rig) changeModel(change func(*core.Model)) core.ModelID {
	r.t.Helper()
	all, err := r.Models.List(r.t.Context(), r.Admin)
	r.must(err)
	change(&all[0])
	_, err = r.Models.Save(r.t.Context(), r.Admin, all[0])
	r.must(err)
	return all[0].ID
}

// watchFor returns a function that waits for the session's next event of a type with a text.
func (r *rig) watchFor() func(kind, text string) {
	events, cancel, err := r.Sessions.Watch(r.t.Context(), r.Admin, r.session)
	r.must(err)
	r.t.Cleanup(cancel)
	return func(kind, text string) {
		r.t.Helper()
		deadline := time.After(time.Minute)
		for {
			select {
			case e := <-events:
				if e.Type == kind && strings.Contains(e.Text, text) {
					return
				}
			case <-deadline:
				r.t.Fatalf("no %s event said %q", kind, text)
			}
		}
	}
}

func TestTheWaitForAModelAndEachAttemptShow(t *testing.T) {
	r := newRig(t, model.Script(model.Reply{Error: model.Overloaded()}, model.Reply{Stall: true}))
	next := r.watchFor()
	r.post("hello")
	next(core.EventProgress, "overloaded")
	next(core.EventProgress, "Still waiting for the model (attempt 2")
	wantText(t, r.ask("/stop"), "Stopped")
}

func TestStopKeepsTheTextSoFar(t *testing.T) {
	r := newRig(t, model.Script(model.Reply{Text: "The first half", Stall: true}, model.Say("next")))
	next := r.watchFor()
	r.post("hello")
	next(core.EventDelta, "half")
	r.ask("/stop")
	page, err := r.Sessions.Messages(r.t.Context(), r.Admin, r.session, core.Paging{})
	r.must(err)
	answers := map[bool]core.Message{}
	for _, m := range page.Items {
		if m.Role == core.FromAssistant {
			answers[m.Stopped] = m
		}
	}
	if answers[false].Text != "The first half" || answers[true].Seq != answers[false].Seq+1 {
		t.Fatalf("the session holds %+v", page.Items)
	}
	wantText(t, r.ask("go on"), "next")
}

func TestAQuestionIsNotLostToASmallContext(t *testing.T) {
	r := newRig(t, model.Script(model.Say("unused")))
	ollama := model.Start(t, func(req model.Request) model.Reply {
		switch {
		case len(req.Tools) == 0:
			return model.Say("SUMMARY")
		case req.LastUser() == "":
			return model.Say("What was the question?")
		case len(req.Results()) > 0:
			return model.Say("Answered: " + core.Clip(req.LastUser(), 20))
		}
		return model.Use("file_read", fmt.Sprintf(`{"file_ref":%q}`, lastWord(req.LastUser())))
	}, model.SmallContext(4096))
	r.changeModel(func(m *core.Model) { m.BaseURL, m.ContextTokens = ollama.OpenAIURL(), 0 })

	long := strings.Repeat("one of many words, ", 2000)
	f, err := r.Files.Save(t.Context(), r.Admin, "long.txt", "", strings.NewReader(long))
	r.must(err)
	r.post("read this", f.ID)
	wantText(t, r.await(core.StateIdle), "Answered: read this")

	wantText(t, r.ask(long), "OLLAMA_CONTEXT_LENGTH", "Context size")
}

func lastWord(text string) string { return strings.Trim(text[strings.LastIndex(text, " ")+1:], "]") }

func TestAModelIsToldOfAnImageThatItDoesNotGet(t *testing.T) {
	r := newRig(t, func(req model.Request) model.Reply { return model.Say(req.LastUser()) })
	r.changeModel(func(m *core.Model) { m.Vision = true })
	for name, content := range map[string]string{
		"broken.png": "\x89PNG\r\n\x1a\nnothing",
		"other.bmp":  "BM\x00\x00\x00\x00",
		"large.png":  "\x89PNG\r\n\x1a\n" + strings.Repeat("x", core.MaxRequestImageBytes),
	} {
		f, err := r.Files.Save(t.Context(), r.Admin, name, "", strings.NewReader(content))
		r.must(err)
		r.post("look", f.ID)
		wantText(t, r.await(core.StateIdle), name, "An image was left out")
	}
}

func TestAModelsTestIsLikeATurn(t *testing.T) {
	cases := []struct {
		reply model.Reply
		ok    bool
		text  string
	}{
		{model.Reply{}, false, "empty answer"},
		{model.Reply{Reasoning: "hm", TokenLimit: true}, false, "Output limit"},
		{model.Use("no_such_tool", "{"), false, "could not be read"},
		{model.Use("get_time", "{}"), true, "get_time"},
		{model.Say("Hello."), true, "Hello."},
	}
	var replies []model.Reply
	for _, c := range cases {
		replies = append(replies, c.reply)
	}
	r := newRig(t, model.Script(replies...))
	id := r.changeModel(func(*core.Model) {})
	for i, c := range cases {
		got, err := r.Models.Test(t.Context(), r.Admin, id)
		r.must(err)
		if got.OK != c.ok || !strings.Contains(got.Text, c.text) || len(r.model.Requests()[i].Tools) == 0 {
			t.Errorf("%+v gave %+v, or no tool was offered", c.reply, got)
		}
	}
}
