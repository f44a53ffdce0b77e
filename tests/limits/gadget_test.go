//go:build limits

package limits

import (
	"context"
	"io"
	"net/http"
	"testing"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

// gadget is a connector in the test's own process, which gives the server whatever a test asks for.
type gadget struct{}

// startGadget returns the body that registers it.
func startGadget(t *testing.T, info connector.Info) object {
	info.Name = "Gadget"
	info.Version = "1.0.0"
	info.Files = true
	info.RelayPaths = []string{"/peer"}
	c := connectortest.Start(t, connector.Definition[struct{}]{
		Info:       info,
		Command:    "gadget",
		ConfigRoot: "gadget_connector",
		Port:       19099,
		New:        func(*connector.Runtime, struct{}) (connector.Service, error) { return gadget{}, nil },
	}, "")
	return object{"url": c.URL, "api_key": connectortest.APIKey}
}

type order struct {
	// Text is the size of a text, and Files the number of files, each of Size.
	Text  int    `json:"text,omitempty"`
	Files int    `json:"files,omitempty"`
	Size  int    `json:"size,omitempty"`
	Pad   string `json:"pad,omitempty"`
}

type goods struct {
	Text  string          `json:"text,omitempty"`
	Files []protocol.File `json:"files,omitempty"`
}

func (gadget) Offer() connector.Offer {
	produce := func(_ context.Context, call *tool.Call, in order) (goods, error) {
		out := goods{Text: letters(in.Text)}
		for range in.Files {
			f, err := call.Files.Save("large.bin", "", func(w io.Writer) error {
				_, err := w.Write(zeros[:in.Size])
				return err
			})
			if err != nil {
				return out, err
			}
			out.Files = append(out.Files, f)
		}
		return out, nil
	}
	return connector.Offer{
		Tools: []tool.Tool{
			tool.New(tool.Spec{ID: "gadget_read", Effect: protocol.EffectRead}, produce),
			tool.New(tool.Spec{ID: "gadget_write", Effect: protocol.EffectWrite}, produce),
		},
		Flows: []connector.Flow{{AuthFlow: protocol.AuthFlow{ID: "open", Type: protocol.FlowNone},
			Run: func(context.Context, *connector.Login) (connector.Grant, error) { return connector.Grant{}, nil }}},
	}
}

func (gadget) Routes() map[string]http.Handler {
	return map[string]http.Handler{"GET /peer": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			_, _, _ = conn.Read(r.Context())
			_ = conn.CloseNow()
		}
	})}
}
