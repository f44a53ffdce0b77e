package postgres

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// noticesInError is how many of the notices that came before an error are shown with it.
const noticesInError = 10

// deadlock is the SQLSTATE of a transaction that the server has ended, so that another could go on.
const deadlock = "40P01"

// explain words the error of a statement, and says what it has left behind.
func (c *call) explain(ctx context.Context, err error) error {
	if _, worded := errors.AsType[*driver.Error](err); worded {
		return err
	}
	e, reported := errors.AsType[*pgconn.PgError](err)
	switch {
	case ctx.Err() != nil && (!c.standalone || !c.begun):
		return ctx.Err()
	case !reported:
		return driver.ErrLost
	}
	if refusal := poolerError(e); refusal != nil {
		return refusal
	}
	failure := &driver.Error{Kind: driver.Failed, Cause: errors.New(c.errorText(e)), Deadlock: e.Code == deadlock}
	switch {
	case !c.standalone:
	case c.statement.Verb == "CALL", c.statement.Verb == "DO":
		if e.Where != "" || strings.HasPrefix(e.Code, "23") || strings.HasPrefix(e.Code, "40") { // it had started
			return driver.Partial(failure, "The routine can commit, and what it committed before the error has stayed.")
		}
	case c.statement.Mentions("CONCURRENTLY") && !strings.HasPrefix(e.Code, "42"):
		return driver.Partial(failure, "CONCURRENTLY commits in steps, so an invalid index may have stayed.")
	}
	return failure
}

func (c *call) errorText(e *pgconn.PgError) string {
	text := c.target.Message(e.Message, e.Code) + " (SQLSTATE " + e.Code
	if e.Position > 0 {
		text += ", position " + strconv.Itoa(int(e.Position))
	}
	lines := []string{text + ")" + details(c.target, e)}
	// The other lines of the context quote statements, which may hold a secret.
	for line := range strings.SplitSeq(e.Where, "\n") {
		if strings.HasPrefix(line, "PL/pgSQL") {
			lines = append(lines, "Context: "+c.target.Message(line, e.Code))
			break
		}
	}
	notices := c.feed.Messages
	lines = append(lines, notices[max(0, len(notices)-noticesInError):]...)
	return strings.Join(lines, "\n")
}

func details(t *driver.Target, e *pgconn.PgError) (text string) {
	if e.Detail != "" {
		text += "\nDetail: " + t.Message(e.Detail, e.Code)
	}
	if e.Hint != "" {
		text += "\nHint: " + t.Message(e.Hint, e.Code)
	}
	return text
}
