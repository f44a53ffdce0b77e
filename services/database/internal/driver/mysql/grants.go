package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// grant is a line of SHOW GRANTS. The catalog's own tables of privileges leave out those that come from roles.
type grant struct {
	// privileges has those on whole tables.
	privileges []string
	// schema is a pattern if table is empty. Both are empty for the whole server.
	schema, table string
	// revoked marks one of MySQL's partial revokes.
	revoked bool
}

type grants []grant

const grantedName = "(\\*|`(?:[^`]|``)*`|\"(?:[^\"]|\"\")*\"|[^ .]+)"

var (
	grantSyntax = regexp.MustCompile(`^(GRANT|REVOKE) (.+?) ON ` + grantedName + `\.` + grantedName + ` (?:TO|FROM) `)
	// columnGrant is a privilege on some columns, as in SELECT (a, b).
	columnGrant = regexp.MustCompile("[A-Z ]+ \\((?:`[^`]*`|[^)`])*\\)")
)

// grants reads the account's privileges once.
func (s *transactionSession) grants(ctx context.Context) (grants, error) {
	if s.granted != nil {
		return s.granted, nil
	}
	rows, err := s.query(ctx, "SHOW GRANTS")
	if err != nil {
		return nil, err
	}
	s.granted = grants{}
	for _, row := range rows {
		if g, ok := parseGrant(row[0]); ok {
			s.granted = append(s.granted, g)
		}
	}
	return s.granted, nil
}

func parseGrant(line string) (grant, bool) {
	parts := grantSyntax.FindStringSubmatch(line)
	if parts == nil {
		return grant{}, false
	}
	g := grant{revoked: parts[1] == "REVOKE", schema: grantedObject(parts[3]), table: grantedObject(parts[4])}
	for privilege := range strings.SplitSeq(columnGrant.ReplaceAllString(parts[2], ""), ",") {
		g.privileges = append(g.privileges, strings.TrimSpace(privilege))
	}
	return g, true
}

func grantedObject(name string) string {
	switch quote := name[:1]; quote {
	case "*":
		return ""
	case "`", `"`:
		return strings.ReplaceAll(name[1:len(name)-1], quote+quote, quote)
	}
	return name
}

// allow reports whether the account has a privilege on a whole table. With no table it asks about all of a schema,
// and with no schema about all of the server.
func (gs grants) allow(privilege, schema, table string) bool {
	var onServer, nearer, revoked bool
	for _, g := range gs {
		if !slices.Contains(g.privileges, privilege) && !slices.Contains(g.privileges, "ALL PRIVILEGES") {
			continue
		}
		switch {
		case g.revoked:
			revoked = revoked || schema == "" || g.schema == schema
		case g.schema == "":
			onServer = true
		case g.table == "":
			nearer = nearer || schema != "" && (g.schema == schema || matchesPattern(g.schema, schema))
		default:
			nearer = nearer || g.schema == schema && g.table == table
		}
	}
	return nearer || onServer && !revoked
}

var patternParts = regexp.MustCompile(`(?s)\\?.`)

// matchesPattern reads a pattern as LIKE does.
func matchesPattern(pattern, name string) bool {
	expression := patternParts.ReplaceAllStringFunc(pattern, func(part string) string {
		switch part {
		case "%":
			return ".*"
		case "_":
			return "."
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
	matched, err := regexp.MatchString("^"+expression+"$", name)
	return err == nil && matched
}
