package sqltext

import (
	"regexp"
	"slices"
	"strings"
)

// Topic is a set of things that a server can say of itself.
type Topic uint8

// The topics.
const (
	// Account is the name of an account.
	Account Topic = 1 << iota
	// Address is a host or a port.
	Address
	// Definition is SQL that the server writes, which may name an account and its stored password.
	Definition
)

var (
	accountFunctions = set("CURRENT_USER SESSION_USER SYSTEM_USER CURRENT_ROLE USER GETPGUSERNAME PG_GET_USERBYID")
	addressFunctions = set("INET_SERVER_ADDR INET_SERVER_PORT INET_CLIENT_ADDR")
	// bareAccounts need no brackets. They are reserved words, so no column can be meant.
	bareAccounts = [...]map[string]bool{
		PostgreSQL: set("CURRENT_USER SESSION_USER CURRENT_ROLE USER"), MySQL: set("CURRENT_USER"), SQLite: nil,
	}
	// plainFunctions only reshape their arguments.
	plainFunctions = set("CAST CONCAT CONCAT_WS COALESCE HOST LOWER UPPER REPLACE TRIM SUBSTRING_INDEX SPLIT_PART")

	accountSettings = set("SESSION_AUTHORIZATION ROLE EXTERNAL_USER PROXY_USER")
	addressSetting  = regexp.MustCompile(`^(\w+_)?(PORT|HOST|HOSTNAME|ADDRESS|ADDRESSES|SOCKET|DIRECTORIES|CONNINFO)$`)

	serverSchemas = [...]map[string]bool{
		PostgreSQL: set("PG_CATALOG INFORMATION_SCHEMA"), MySQL: set("INFORMATION_SCHEMA PERFORMANCE_SCHEMA MYSQL"),
		SQLite: nil,
	}
	// postgresCatalogs are found without their schema. A table of the user's may start with pg_ too.
	postgresCatalogs = set(`PG_ROLES PG_USER PG_AUTHID PG_SHADOW PG_AUTH_MEMBERS PG_TABLES PG_VIEWS PG_MATVIEWS
		PG_SEQUENCES PG_CLASS PG_NAMESPACE PG_PROC PG_TYPE PG_DATABASE PG_LOCKS PG_SETTINGS PG_FILE_SETTINGS
		PG_STAT_ACTIVITY PG_STAT_REPLICATION PG_STAT_SSL`)
	// catalogColumns has the columns of the catalogs and of SHOW that have a topic. The others hold the
	// user's own names, defaults, comments and statistics.
	catalogColumns = map[Topic]map[string]bool{
		Account: set(`USENAME ROLNAME TABLEOWNER VIEWOWNER MATVIEWOWNER SEQUENCEOWNER SCHEMA_OWNER GRANTEE GRANTOR
			ROLE_NAME DEFINER USER PROCESSLIST_USER CURRENT_USER SESSION_USER`),
		Address: set(`CLIENT_ADDR CLIENT_HOSTNAME HOST PROCESSLIST_HOST SETTING BOOT_VAL RESET_VAL VALUE
			VARIABLE_VALUE SESSION_VALUE GLOBAL_VALUE`),
		Definition: set("ROLPASSWORD PASSWD PASSWORD AUTHENTICATION_STRING PRIV QUERY INFO"),
	}
	definitionColumn = regexp.MustCompile(
		`^(GRANTS FOR |CREATE (USER|VIEW|PROCEDURE|FUNCTION|EVENT|PACKAGE)|SQL ORIGINAL STATEMENT)`)

	selectOptions = set("ALL DISTINCT DISTINCTROW SQL_NO_CACHE SQL_CACHE HIGH_PRIORITY SQL_CALC_FOUND_ROWS")
	setOperators  = set("UNION INTERSECT EXCEPT")
	afterTables   = set("WHERE GROUP HAVING WINDOW ORDER LIMIT UNION INTERSECT EXCEPT")
)

// Origins tells which columns of a result are the server's words about itself. Where a column
// could hold a value of a table, it has no topic: to alter a value is worse than to show a name.
type Origins struct {
	s Statement
	// readsData is set if the statement reads anything but the server's catalogs.
	readsData bool
}

// Origins returns false if no column of the result can have a topic.
func (s Statement) Origins() (Origins, bool) {
	if s.Verb == "SHOW" {
		return Origins{s: s}, true
	}
	if !queryVerbs[s.Verb] {
		return Origins{}, false
	}
	data, catalogs := s.tableKinds()
	return Origins{s: s, readsData: data}, catalogs && !data || s.topicsIn(0, len(s.tokens)) != 0
}

// Topics has an entry for each of the result's columns, whose names are given.
func (o Origins) Topics(columns []string) []Topic {
	s := o.s
	topics := make([]Topic, len(columns))
	combined := slices.ContainsFunc(s.tokens, func(t token) bool { return setOperators[t.key] })
	if o.readsData && combined {
		return topics
	}
	for i, item := range s.resultItems(len(columns)) {
		switch {
		case s.Verb == "SHOW" && s.engine == PostgreSQL && s.key(1) != "ALL":
			topics[i] = settingTopic(upper(columns[i]))
		case item.from < item.to && s.readsNoColumn(item):
			topics[i] = s.topicsIn(item.from, item.to)
		case o.readsData:
		case item.from == item.to:
			topics[i] = catalogTopic(upper(columns[i]))
		case !s.callsUnknown(item):
			topics[i] = s.topicsIn(item.from, item.to)
			for at := item.from; at < item.to; at++ {
				topics[i] |= catalogTopic(s.identifier(at))
			}
		}
	}
	return topics
}

func catalogTopic(column string) Topic {
	if definitionColumn.MatchString(column) {
		return Definition
	}
	for topic, names := range catalogColumns {
		if names[column] {
			return topic
		}
	}
	if addressFunctions[column] {
		return Address
	}
	return 0
}

func settingTopic(setting string) Topic {
	switch {
	case accountSettings[setting]:
		return Account
	case addressSetting.MatchString(setting):
		return Address
	}
	return 0
}

// topicsIn collects what the server's functions and settings among the tokens tell.
func (s Statement) topicsIn(from, to int) (topics Topic) {
	for i := from; i < to; i++ {
		key := s.key(i)
		called := s.key(i+1) == "("
		switch {
		case called && accountFunctions[key], bareAccounts[s.engine][key] && s.key(i-1) != ".":
			topics |= Account
		case called && addressFunctions[key]:
			topics |= Address
		case called && key == "CURRENT_SETTING" && i+2 < len(s.tokens):
			argument := s.Text[s.tokens[i+2].start:s.tokens[i+2].end]
			topics |= settingTopic(upper(strings.Trim(argument, "'")))
		case s.namesSetting(i):
			topics |= settingTopic(key)
		}
	}
	return topics
}

// namesSetting reports a word of @@port or @@global.port.
func (s Statement) namesSetting(i int) bool {
	if s.key(i-1) == "." {
		i -= 2
	}
	return s.engine == MySQL && s.key(i-1) == "@" && s.key(i-2) == "@"
}

// resultItem is the tokens of an expression after SELECT, without its alias. It is empty if they are not known.
type resultItem struct{ from, to int }

// readsNoColumn reports an item made only of constants and of what the server says of itself.
func (s Statement) readsNoColumn(item resultItem) bool {
	for i := item.from; i < item.to; i++ {
		t := s.tokens[i]
		switch {
		case t.kind == symbol, t.kind == literal, s.namesSetting(i):
		case t.kind == name:
			return false
		case strings.Trim(t.key, "0123456789") == "", t.key == "SELECT", t.key == "TRUE", t.key == "PG_CATALOG":
		case t.key == "AS", s.key(i-1) == "AS", s.key(i-1) == ":": // a cast, and its type
		case s.key(i+1) == "(" && knownFunction(t.key), bareAccounts[s.engine][t.key] && s.key(i-1) != ".":
		default:
			return false
		}
	}
	return true
}

func knownFunction(key string) bool {
	return plainFunctions[key] || accountFunctions[key] || addressFunctions[key] || key == "CURRENT_SETTING"
}

// callsUnknown reports a function that could read a table.
func (s Statement) callsUnknown(item resultItem) bool {
	for i := item.from; i < item.to; i++ {
		if s.key(i+1) == "(" && s.tokens[i].kind != symbol && !knownFunction(s.key(i)) {
			return true
		}
	}
	return false
}

// resultItems gives each of n columns its expression. A star stands for any number of columns,
// so only the items before the first star and after the last one can be placed.
func (s Statement) resultItems(n int) []resultItem {
	items := s.selectList()
	placed := make([]resultItem, n)
	star := func(item resultItem) bool { return s.key(item.to-1) == "*" }
	if !slices.ContainsFunc(items, star) && len(items) != n {
		return placed
	}
	for i := 0; i < min(n, len(items)) && !star(items[i]); i++ {
		placed[i] = s.withoutAlias(items[i])
	}
	for i := 1; i <= min(n, len(items)) && !star(items[len(items)-i]); i++ {
		placed[n-i] = s.withoutAlias(items[len(items)-i])
	}
	return placed
}

// selectList splits the list of the first SELECT outside brackets.
func (s Statement) selectList() (items []resultItem) {
	from, depth := -1, 0
	for i, t := range s.tokens {
		switch {
		case t.key == "(", t.key == "[":
			depth++
		case t.key == ")", t.key == "]":
			depth--
		case depth > 0:
		case from < 0 && t.key == "SELECT", from == i && selectOptions[t.key]:
			from = i + 1
		case from < 0:
		case t.key == ",":
			items = append(items, resultItem{from, i})
			from = i + 1
		case s.startsTables(i), afterTables[t.key] && s.key(i-1) != "WITHIN":
			return append(items, resultItem{from, i})
		}
	}
	if from < 0 {
		return nil
	}
	return append(items, resultItem{from, len(s.tokens)})
}

func (s Statement) withoutAlias(item resultItem) resultItem {
	last := item.to - 1
	switch {
	case last <= item.from || s.tokens[last].kind == symbol:
	case s.key(last-1) == "AS":
		item.to = max(item.from, last-1)
	case s.tokens[last-1].kind != symbol || s.key(last-1) == ")":
		item.to = last
	}
	return item
}

func (s Statement) startsTables(i int) bool { return s.key(i) == "FROM" && s.key(i-1) != "DISTINCT" }

// tableKinds reports whether the statement reads anything of the user's, and whether it reads catalogs.
func (s Statement) tableKinds() (data, catalogs bool) {
	// A level is one pair of brackets. FROM names tables only in a query, and not in EXTRACT(… FROM …).
	type level struct{ query, listing bool }
	levels := []level{{}}
	expected := false
	for i, t := range s.tokens {
		if expected && t.key != "(" && t.key != "SELECT" && t.key != "DUAL" {
			catalog := s.namesCatalog(i)
			catalogs = catalogs || catalog
			data = data || !catalog
		}
		inTables := expected
		expected = false
		top := &levels[len(levels)-1]
		switch {
		case t.key == "(":
			levels = append(levels, level{listing: inTables})
			expected = inTables
		case t.key == ")" && len(levels) > 1:
			levels = levels[:len(levels)-1]
		case t.key == "SELECT":
			*top = level{query: true}
		case top.query && s.startsTables(i), t.key == "JOIN", t.key == "STRAIGHT_JOIN", t.key == "TABLE":
			top.listing = true
			expected = true
		case t.key == ",":
			expected = top.listing
		case afterTables[t.key] && s.key(i-1) != "FOR" && s.key(i-1) != ".": // not USE INDEX FOR ORDER BY
			top.listing = false
		}
	}
	return data, catalogs
}

func (s Statement) namesCatalog(i int) bool {
	if s.key(i+1) == "." {
		return serverSchemas[s.engine][s.identifier(i)]
	}
	return s.engine == PostgreSQL && postgresCatalogs[s.identifier(i)]
}
