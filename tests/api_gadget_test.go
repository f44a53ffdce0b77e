package tests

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
	"github.com/xagent-fleet/xagent/tests/harness"
)

// gadget is a connector with what the database connector lacks: a login in steps, a download, a relayed path and a
// screenshot.
type gadget struct{}

const gadgetPIN = "12345678901234567890"

func addGadget(t *testing.T, s *harness.Server) {
	t.Helper()
	c := connectortest.Start(t, connector.Definition[struct{}]{
		Info: connector.Info{
			CardID:     "device.gadget",
			Name:       "Gadget",
			Version:    "1.0.0",
			RelayPaths: []string{"/peer"},
		},
		Command: "gadget", ConfigRoot: "gadget_connector", Port: 19099,
		New: func(*connector.Runtime, struct{}) (connector.Service, error) { return gadget{}, nil },
	}, "")
	s.Admin.Must("POST", "/connectors", harness.Object{"url": c.URL, "api_key": connectortest.APIKey}, nil)
}

func (gadget) Offer() connector.Offer {
	pairing := protocol.AuthFlow{
		ID:       "pair",
		Type:     protocol.FlowPairing,
		Download: &protocol.Download{Label: "Driver", Path: "/driver.txt"},
	}
	look := func(context.Context, *tool.Call, struct{}) (map[string]string, error) {
		return map[string]string{"seen": "a page"}, nil
	}
	return connector.Offer{
		Tools: []tool.Tool{
			tool.New(tool.Spec{ID: "gadget_look", Effect: protocol.EffectRead}, look),
			tool.New(tool.Spec{ID: "gadget_tell", Effect: protocol.EffectSend}, look),
		},
		Flows: []connector.Flow{
			{
				AuthFlow: protocol.AuthFlow{ID: "open", Type: protocol.FlowNone},
				Run: func(context.Context, *connector.Login) (connector.Grant, error) {
					return connector.Grant{}, nil
				},
			},
			{
				AuthFlow: pairing,
				Run: func(ctx context.Context, l *connector.Login) (connector.Grant, error) {
					input, err := l.Ask(ctx, "type the PIN",
						protocol.Field{Name: "pin", Label: "PIN", InputType: protocol.InputText, Required: true})
					if err == nil && input["pin"] != gadgetPIN {
						err = tool.Failf("the PIN is wrong")
					}
					return connector.Grant{DisplayName: "My gadget"}, err
				},
			},
		},
	}
}

// Control offers a picture whether or not one was asked for.
func (gadget) Control(ctx context.Context, _ *tool.Call, run func(context.Context) error) ([]byte, error) {
	return []byte("marked-screenshot"), run(ctx)
}

func (gadget) Routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /driver.txt": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "the driver")
		}),
		"GET /peer": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if conn, err := websocket.Accept(w, r, nil); err == nil {
				_ = conn.Write(r.Context(), websocket.MessageText,
					[]byte("authorization: "+r.Header.Get("Authorization")))
				_, _, _ = conn.Read(r.Context())
				_ = conn.CloseNow()
			}
		}),
	}
}
