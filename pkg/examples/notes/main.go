// Command notes is an example connector: a notebook for each user, behind a shared passphrase.
package main

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

type settings struct {
	Passphrase secret.Value `yaml:"passphrase"` // or XAGENT_PASSPHRASE
}

type note struct {
	Title string `json:"title" jsonschema:"The note's title."`
	Text  string `json:"text"`
}

type query struct {
	Title string `json:"title" jsonschema:"The title that the note was saved under."`
}

type notes struct {
	store      *state.Store
	passphrase secret.Value
}

func (n notes) Offer() connector.Offer {
	form := protocol.AuthFlow{
		ID:    "notes_login",
		Type:  protocol.FlowForm,
		Title: "Open your notebook",
		Fields: []protocol.Field{
			{Name: "passphrase", Label: "Passphrase", InputType: protocol.InputPassword, Required: true, Secret: true},
		},
	}
	read := tool.Spec{ID: "notes_read", Title: "Read note", Description: "Reads a note.", Effect: protocol.EffectRead}
	save := tool.Spec{ID: "notes_save", Title: "Save note", Description: "Saves a note.", Effect: protocol.EffectWrite}
	return connector.Offer{
		Flows: []connector.Flow{{AuthFlow: form, Run: n.login}},
		Tools: []tool.Tool{tool.New(read, n.read), tool.New(save, n.save)},
	}
}

func (n notes) login(_ context.Context, l *connector.Login) (connector.Grant, error) {
	if !n.passphrase.Equal(l.Input["passphrase"]) {
		return connector.Grant{}, tool.Failf("wrong passphrase")
	}
	return connector.Grant{DisplayName: "My notebook"}, nil
}

func (n notes) read(_ context.Context, call *tool.Call, in query) (out note, err error) {
	found, err := n.store.Get("notes", call.Binding.ChannelID+"/"+in.Title, &out)
	if err == nil && !found {
		err = tool.Failf("there is no note titled %q", in.Title)
	}
	return out, err
}

func (n notes) save(_ context.Context, call *tool.Call, in note) (note, error) {
	return in, n.store.Put("notes", call.Binding.ChannelID+"/"+in.Title, in)
}

var definition = connector.Definition[settings]{
	Info:       connector.Info{CardID: "example.notes", Name: "Notes", Version: "1.0.0"},
	Command:    "notes",
	ConfigRoot: "notes_connector",
	Port:       19100,
	New: func(rt *connector.Runtime, s settings) (connector.Service, error) {
		return notes{rt.State, s.Passphrase}, nil
	},
}

func main() { connector.Main(definition) }
