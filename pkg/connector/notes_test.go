package connector_test

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

// notes is the connector that these tests run: several resources, a form and a QR flow, and one tool of each kind.
type notes struct {
	books   atomic.Pointer[[]string]
	rt      *connector.Runtime
	writes  atomic.Int32
	started chan struct{}
	release chan struct{}
}

type notesSettings struct {
	Books []string `yaml:"books"`
}

type account struct{ Password secret.Value }

const (
	notesConfig = "notes_connector:\n  books: [red, blue]\n"
	password    = "marked-password-7391"
)

func startNotes(t *testing.T) (*notes, *connectortest.Connector) {
	t.Helper()
	n := &notes{started: make(chan struct{}, 100), release: make(chan struct{})}
	return n, connectortest.Start(t, n.definition(), notesConfig)
}

func (n *notes) definition() connector.Definition[notesSettings] {
	return connector.Definition[notesSettings]{
		Info: connector.Info{
			CardID:   "resource.notes",
			Name:     "Notes",
			Version:  "1.0.0\n",
			Multiple: true,
			Files:    true,
			Skill: fstest.MapFS{
				"skill/SKILL.md": {Data: []byte("---\nname: connector-resource-notes\n---\nTake notes.")},
				"skill/run.sh":   {Data: []byte("true")},
			},
		},
		Command: "notes", ConfigRoot: "notes_connector", Port: 19099,
		New: func(rt *connector.Runtime, s notesSettings) (connector.Service, error) {
			n.rt = rt
			return n, n.Reload(s)
		},
	}
}

func (n *notes) Reload(s notesSettings) error {
	n.books.Store(&s.Books)
	return nil
}

type noteArgs struct {
	Text  string `json:"text"`
	Times int    `json:"times,omitempty" min:"1"`
	File  string `json:"file_ref,omitempty"`
}

type noteResult struct {
	Book   string          `json:"book"`
	Text   string          `json:"text"`
	Writes int32           `json:"writes"`
	Files  []protocol.File `json:"files,omitempty"`
}

func (n *notes) Offer() connector.Offer {
	var books []protocol.Resource
	for _, b := range *n.books.Load() {
		books = append(books, protocol.Resource{Key: b, Label: "The " + b + " book"})
	}
	form := protocol.AuthFlow{
		ID:        "form",
		Type:      protocol.FlowForm,
		Resources: books,
		Fields: []protocol.Field{
			{Name: "password", Label: "Password", InputType: protocol.InputPassword, Required: true, Secret: true},
		},
	}
	return connector.Offer{
		Flows: []connector.Flow{
			{AuthFlow: form, Run: formLogin},
			{AuthFlow: protocol.AuthFlow{ID: "qr", Type: protocol.FlowQR, Resources: books}, Run: qrLogin},
		},
		Tools: []tool.Tool{
			tool.New(tool.Spec{ID: "read", Effect: protocol.EffectRead}, n.run),
			tool.Describable(tool.New(tool.Spec{ID: "write", Effect: protocol.EffectWrite},
				func(ctx context.Context, c *tool.Call, in noteArgs) (noteResult, error) {
					n.writes.Add(1)
					return n.run(ctx, c, in)
				}), func(_ context.Context, _ *tool.Call, in noteArgs) (protocol.Description, error) {
				return protocol.Description{Summary: "write " + in.Text, Guard: string('a' + n.writes.Load())}, nil
			}),
		},
	}
}

func formLogin(_ context.Context, l *connector.Login) (connector.Grant, error) {
	if l.Input["password"] != password {
		return connector.Grant{}, tool.Failf("wrong password")
	}
	return connector.Grant{Credentials: account{password}}, nil
}

func qrLogin(ctx context.Context, l *connector.Login) (connector.Grant, error) {
	l.Show(connector.Prompt{QRText: protocol.NewID("qr")})
	for {
		input, err := l.Ask(ctx, "type the digits",
			protocol.Field{Name: "code", Label: "Code", InputType: protocol.InputText, Required: true})
		if err != nil || input["code"] == "42" {
			return connector.Grant{Credentials: account{password}}, err
		}
	}
}

func (n *notes) run(ctx context.Context, c *tool.Call, in noteArgs) (noteResult, error) {
	out := noteResult{Book: c.Binding.Resource, Text: in.Text, Writes: n.writes.Load()}
	var a account
	if err := c.Binding.Credentials(&a); err != nil || a.Password != password {
		return out, tool.Failf("the credentials were not kept")
	}
	switch in.Text {
	case "wait":
		n.started <- struct{}{}
		select {
		case <-n.release:
		case <-ctx.Done():
			return out, ctx.Err()
		}
	case "panic":
		panic(password)
	case "dial":
		return out, &net.OpError{Op: "dial", Addr: &net.UnixAddr{Name: "marked-host"}, Err: syscall.ECONNREFUSED}
	}
	if in.File == "" {
		return out, nil
	}
	f, err := c.Files.Open(in.File)
	if err != nil {
		return out, err
	}
	defer f.Close()
	saved, err := c.Files.Save("copy of "+f.Name, "", func(w io.Writer) error {
		_, err := io.Copy(w, f)
		return err
	})
	out.Files = []protocol.File{saved}
	return out, err
}

func login(c *connectortest.Connector, book string) *connectortest.Channel {
	return c.Open().Login("form", map[string]string{"resource_key": book, "password": password})
}

func wantCode(t *testing.T, err error, code protocol.Code) {
	t.Helper()
	if protocol.CodeOf(err) != code {
		t.Fatalf("got error %v (%q), want code %q", err, protocol.CodeOf(err), code)
	}
}
