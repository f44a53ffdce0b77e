package storage

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

const (
	refusedLogin     = "the user name or password was refused"
	refusedDatabase  = "the database does not exist"
	refusedParameter = "a parameter of the URL, or PGOPTIONS, was refused: take it out, or set it with ALTER ROLE"
	refusedCount     = "it has too many connections already"
)

// refusalsByCode are PostgreSQL's reasons to refuse a connection.
var refusalsByCode = map[string]string{
	"28P01": refusedLogin,
	"28000": refusedLogin,
	"3D000": refusedDatabase,
	"42704": refusedParameter,
	"53300": refusedCount,
	"57P03": "it is starting or stopping",
}

// refusalsByText tell apart those that share a code. PgBouncer gives all of its own the code 08P01.
var refusalsByText = []struct{ words, reason string }{
	{"pg_hba.conf", "its pg_hba.conf does not admit this connection; it may require TLS (sslmode=verify-full)"},
	{"authentication failed", refusedLogin},
	{"no such user", refusedLogin},
	{"no such database", refusedDatabase + ", or the pooler does not list it"},
	{"startup parameter", refusedParameter},
	{"no more connections", refusedCount},
	{"SSL required", "it requires TLS (sslmode=verify-full)"},
	{"server login", "the pooler cannot log in to PostgreSQL; its log has the cause"},
	{"cannot connect to server", "the pooler cannot reach PostgreSQL"},
}

// Reason is the text of a database error for a log, without the database's address or account.
func Reason(err error) string {
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); !connecting {
		return secret.Reason(err)
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusalReason(refusal)
	}
	if reason := secret.Reason(err); reason != err.Error() {
		return reason
	}
	if strings.Contains(err.Error(), "server refused TLS connection") {
		return "it does not offer TLS, which sslmode in the URL requires"
	}
	return "the connection failed"
}

func refusalReason(refusal *pgconn.PgError) string {
	for _, known := range refusalsByText {
		if strings.Contains(refusal.Message, known.words) {
			return known.reason
		}
	}
	// PgBouncer passes on PostgreSQL's text under its own code.
	if strings.HasPrefix(refusal.Message, "database ") && strings.HasSuffix(refusal.Message, "does not exist") {
		return refusedDatabase
	}
	if reason, ok := refusalsByCode[refusal.Code]; ok {
		return reason
	}
	return "the server refused the connection with SQLSTATE " + refusal.Code
}
