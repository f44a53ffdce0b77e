package api

import (
	"context"
	"errors"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
	"github.com/xagent-fleet/xagent/services/database/internal/tools"
)

const accountNeeded = "this database needs a user name (username) and a password (password)"

// account is what a login stores.
type account struct {
	Username string       `json:"username,omitempty"`
	Password secret.Value `json:"password,omitempty"`
}

func (r resource) connect(a account) driver.Driver {
	t := r.target
	t.User, t.Password = a.Username, a.Password
	return r.open(t)
}

func (s *service) flow(resources []resource) connector.Flow {
	const help = "A SQLite database needs no account."
	flow := protocol.AuthFlow{
		ID: "database_login", Type: protocol.FlowForm, Title: "Log in to a database",
		Description: "Use your own database account. It is stored in the connector, and no model sees it.",
		Fields: []protocol.Field{
			{Name: protocol.ArgResourceKey, Label: "Database", InputType: protocol.InputText, Required: true},
			{Name: "username", Label: "User name", InputType: protocol.InputText, HelpText: help},
			{Name: "password", Label: "Password", InputType: protocol.InputPassword, Secret: true},
		},
	}
	for _, r := range resources {
		flow.Resources = append(flow.Resources, protocol.Resource{Key: r.Key, Label: r.Label, Description: r.Description})
	}
	return connector.Flow{AuthFlow: flow, Run: s.login}
}

func (s *service) login(ctx context.Context, l *connector.Login) (connector.Grant, error) {
	r, ok := s.find(l.Resource)
	if !ok {
		return connector.Grant{}, errNotConfigured
	}
	var a account
	if r.needsAccount() {
		a = account{l.Input["username"], secret.Value(l.Input["password"])}
		// A NUL would end the name, and start a setting, in the servers' first packet.
		if a.Username == "" || a.Password == "" || strings.ContainsRune(a.Username, 0) {
			return connector.Grant{}, &protocol.Error{Code: protocol.CodeInvalidArguments, Message: accountNeeded, Retryable: true}
		}
	}
	err := r.try(ctx, a)
	if errors.Is(err, driver.ErrTimedOut) {
		err = tool.Errorf(protocol.CodeTimeout, "%s", err)
	}
	return connector.Grant{DisplayName: r.Label, Credentials: a}, tools.Public(err)
}

// try runs a query on a new connection: one from a pool would prove nothing about the password.
func (r resource) try(ctx context.Context, a account) error {
	probe := "SELECT 1"
	if !r.needsAccount() {
		probe = "SELECT count(*) FROM sqlite_schema" // fails for a file that is no database
	}
	db := r.connect(a)
	defer db.Close()
	limited, cancel := context.WithTimeout(ctx, driver.ConnectTimeout)
	defer cancel()
	_, err := db.Run(limited, driver.Request{SQL: probe, MaxRowBytes: driver.MaxRowBytes}, new(driver.Strings))
	if err != nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		return driver.ErrTimedOut
	}
	return err
}
