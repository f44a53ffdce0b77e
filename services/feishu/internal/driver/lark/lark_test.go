package lark

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/markdown"
	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
)

func checkFrame(t *testing.T, data []byte) {
	f, err := decodeFrame(data)
	if err != nil {
		return
	}
	again, err := decodeFrame(f.encode())
	if !bytes.Equal(f.payload, again.payload) {
		t.Fatalf("the payload of %x changed", data)
	}
	again.payload = f.payload
	if err != nil || !reflect.DeepEqual(f, again) {
		t.Fatalf("%+v came back as %+v: %v", f, again, err)
	}
	joiner{}.add(f)
}

var sample = frame{seqID: 1 << 60, logID: 2, service: 3, method: dataFrame, payload: []byte("{}"), newLogID: "x",
	headers: []header{{"sum", "2"}, {"seq", "1"}, {"message_id", "m"}}}

func TestDamagedFrames(t *testing.T) {
	if got, err := decodeFrame(sample.encode()); err != nil || !reflect.DeepEqual(got, sample) {
		t.Fatalf("got %+v, %v", got, err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		data := sample.encode()
		data[random.IntN(len(data))] = byte(random.Uint32())
		checkFrame(t, data[:len(data)-random.IntN(3)])
	}
}

func FuzzFrame(f *testing.F) {
	f.Add(sample.encode())
	f.Fuzz(checkFrame)
}

func part(id string, seq, sum int, payload []byte) frame {
	return frame{
		payload: payload,
		headers: []header{{"message_id", id}, {"seq", strconv.Itoa(seq)}, {"sum", strconv.Itoa(sum)}},
	}
}

func TestPartsJoinInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var frames []frame
		events := []string{"first event", "the second event"}
		for _, event := range events {
			pieces := slices.Collect(slices.Chunk([]byte(event), 1+random.IntN(5)))
			for seq, piece := range pieces {
				frames = append(frames, part(event, seq, len(pieces), piece))
			}
		}
		frames = append(frames, frames[0], part("odd", 2, 2, nil), part("odd", -1, 2, nil), part("odd", 0, 1<<40, nil))
		random.Shuffle(len(frames), func(i, j int) { frames[i], frames[j] = frames[j], frames[i] })
		var got []string
		j := joiner{}
		for _, f := range frames {
			if event, whole := j.add(f); whole {
				got = append(got, string(event))
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, events) {
			t.Fatalf("got %q", got)
		}
	}
}

func TestUnfinishedEventsAreBounded(t *testing.T) {
	j := joiner{}
	for i := range 1000 {
		j.add(part(strconv.Itoa(i), 0, 2, []byte("x")))
	}
	if len(j) != maxPartedEvents {
		t.Errorf("%d events are held", len(j))
	}
}

func TestEveryPartFitsACard(t *testing.T) {
	pieces := []string{
		"word ", "中文", "\"", "<", "\n", "\n\n", "\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n",
		"\n```\n", strings.Repeat("\\&", 900),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		var source strings.Builder
		for range random.IntN(150) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		var whole strings.Builder
		for _, p := range (&app{}).Split(source.String()) {
			whole.WriteString(p.Body)
			body, _ := json.Marshal(cardJSON(finished(p.Body), p.Body, nil))
			if len(body) > 26_000 || len(markdown.Tables(p.Body)) > maxTables || strings.TrimSpace(p.Body) == "" {
				t.Fatalf("a part has %d bytes and %d tables", len(body), len(markdown.Tables(p.Body)))
			}
		}
		if got, want := strings.Count(whole.String(), "&"), strings.Count(source.String(), "&"); got != want {
			t.Fatalf("%d of %d marks are left", got, want)
		}
	}
}

func TestSlowDownLengthensTheInterval(t *testing.T) {
	fs := feishutest.Start(t)
	d := New(fs.URL, fs.URL)
	r, err := d.Register(t.Context(), "name")
	if err != nil {
		t.Fatal(err)
	}
	fs.SlowDown(r.QRText)
	if c, err := d.Registered(t.Context(), &r); err != nil || c.AppID != "" || r.Interval != 6*time.Second {
		t.Errorf("got %+v and %v, with an interval of %s", c, err, r.Interval)
	}
}

func TestMissingScopeNamesEachChoiceOnce(t *testing.T) {
	msg := "Access denied. One of the following scopes is required: [im:message, " +
		"im:message.p2p_msg:readonly].应用尚未开通：[im:message]，点击：https://a.example/auth?q=im:other。"
	want := "the Feishu app lacks the scope im:message or im:message.p2p_msg:readonly; " +
		"grant it at https://a.example/auth?q=im:other"
	if got := missingScope(msg); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAPostInMarkdownAloneIsRead(t *testing.T) {
	r := reader{mentions: map[string]string{"@_user_1": ""}}
	got, _ := r.read("post", `{"content_v2":[[{"tag":"md","text":"@_user_1 **hi** @_user_2"}]]}`)
	if got != "**hi** @_user_2" {
		t.Errorf("got %q", got)
	}
}

const sampleEvent = `{"header":{"event_type":"im.message.receive_v1"},` +
	`"event":{"sender":{"sender_type":"user","sender_id":{"open_id":"u"}},` +
	`"message":{"message_id":"m","chat_id":"c","chat_type":"group","create_time":"1",` +
	`"message_type":"post","mentions":[null,{"key":"@_user_1","id":{"open_id":"bot"}}],` +
	`"content":"{\"content\":[[{\"tag\":\"at\",\"user_id\":\"@_user_1\"},` +
	`{\"tag\":\"code_block\",\"text\":\"x\"},{\"tag\":\"img\",\"image_key\":\"k\"}]]}"}}}`

func checkEvent(t *testing.T, data []byte) {
	if m := decodeEvent(data, "bot"); m != nil {
		_, err := json.Marshal(m)
		if err != nil || m.ID == "" || (m.Chat.Group && !m.Ambient &&
			!bytes.Contains(data, []byte("bot")) && !bytes.Contains(data, []byte(`\u`))) {
			t.Fatalf("%s gave %+v: %v", data, m, err)
		}
	}
}

func TestDamagedEvents(t *testing.T) {
	if m := decodeEvent([]byte(sampleEvent), "bot"); m.Ambient || len(m.Attachments) != 1 {
		t.Fatalf("got %+v", m)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		data := []byte(sampleEvent)
		data[random.IntN(len(data))] = `x1"{[`[random.IntN(5)]
		checkEvent(t, data)
	}
}

func FuzzEvent(f *testing.F) {
	f.Add([]byte(sampleEvent))
	f.Fuzz(checkEvent)
}
