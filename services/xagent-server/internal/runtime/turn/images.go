package turn

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
)

const maxImages = 10

// addImages gives the model the newest pictures among the messages' files, and a note for each of the others,
// so that it does not describe a picture from its name. The Planner checks what is in them.
func (t *turn) addImages(ctx context.Context, model core.Model, messages []core.Message, told []plan.Message) {
	left, room := maxImages, int64(core.MaxRequestImageBytes)
	load := func(f core.File) (data []byte, whyNot string) {
		switch {
		case !model.Vision:
			return nil, "this model cannot see images"
		case f.Size > core.MaxRequestImageBytes:
			return nil, "it is too large"
		case left == 0 || f.Size > room:
			return nil, "newer images took its place"
		}
		data, err := t.readFile(ctx, f.ID)
		if err != nil {
			return nil, "its file has expired"
		}
		left--
		room -= f.Size
		return data, ""
	}
	for i, m := range slices.Backward(messages) {
		if m.Role == core.FromAssistant || m.ToolID == fleet.FileAttach {
			continue
		}
		for _, f := range slices.Backward(m.Files) {
			if !strings.HasPrefix(f.MIMEType, "image/") {
				continue
			}
			data, whyNot := load(f)
			if whyNot != "" {
				told[i].Text += "\n" + core.ImageLeftOut(whyNot)
				continue
			}
			told[i].Images = slices.Insert(told[i].Images, 0, plan.Image{MIMEType: f.MIMEType, Data: data})
		}
	}
}

func (t *turn) readFile(ctx context.Context, id core.FileID) ([]byte, error) {
	stored, err := t.Store.File(ctx, t.owner.ID, id)
	if err != nil {
		return nil, err
	}
	data := make([]byte, stored.Size)
	_, err = io.ReadFull(t.Store.Content(ctx, stored), data)
	return data, err
}
