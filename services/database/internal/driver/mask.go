package driver

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
)

const (
	maxMessageBytes = 2000
	// A password this long cannot be part of an ordinary word.
	distinctPassword = 8
)

// Mask replaces the parts of a Target in a server's text with labels.
type Mask []hidden

type hidden struct {
	text, label string
	anywhere    bool
}

type facet uint8

const (
	account facet = 1 << iota
	database
	address
	everything = account | database | address
)

// Mask hides all of the target.
func (t Target) Mask() Mask { return t.mask(everything) }

func (t Target) mask(of facet) Mask {
	var m Mask
	add := func(f facet, text, label string, anywhere bool) {
		if of&f != 0 && text != "" {
			m = append(m, hidden{text, label, anywhere})
		}
	}
	add(everything, t.Password.Reveal(), "[password]", len(t.Password) >= distinctPassword)
	add(account, t.User, "[account]", false)
	add(database, t.Database, "[database]", false)
	add(database, t.Path, "[database]", true)
	add(account|address, t.Host, "[host]", false)
	if t.Port != 0 {
		add(address, strconv.Itoa(t.Port), "[port]", false)
	}
	slices.SortStableFunc(m, func(a, b hidden) int { return len(b.text) - len(a.text) })
	return m
}

// Apply replaces whole words, so that the database "shop" leaves the table "shop_items" alone.
func (m Mask) Apply(text string) string {
	var out strings.Builder
	for at := 0; at < len(text); {
		i := slices.IndexFunc(m, func(h hidden) bool {
			end := at + len(h.text)
			return end <= len(text) && strings.EqualFold(text[at:end], h.text) && (h.anywhere || !joined(text, at) && !joined(text, end))
		})
		if i < 0 {
			out.WriteByte(text[at])
			at++
			continue
		}
		out.WriteString(m[i].label)
		at += len(m[i].text)
	}
	return out.String()
}

// joined reports whether the position is inside an ASCII word.
func joined(text string, at int) bool {
	inWord := func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' }
	return at > 0 && at < len(text) && inWord(text[at-1]) && inWord(text[at])
}

// userAtHost is how MySQL names an account, with an address that the Target need not hold.
var userAtHost = regexp.MustCompile("['`][^'`]*['`]@['`][^'`]*['`]")

// passwordHash is a stored password, as SHOW GRANTS and pg_authid give it.
var passwordHash = regexp.MustCompile(`\*[0-9A-F]{40}|\bmd5[0-9a-f]{32}|SCRAM-SHA-256\$\S+`)

func (m Mask) thorough(text string) string {
	return passwordHash.ReplaceAllString(userAtHost.ReplaceAllString(m.Apply(text), "[account]"), "[password]")
}

// Message masks a server's message, and cuts it to a readable length.
func (m Mask) Message(text string) string {
	if text = m.thorough(text); len(text) > maxMessageBytes {
		text = text[:maxMessageBytes] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

var (
	accountWords  = strings.Fields("CURRENT_USER SESSION_USER SYSTEM_USER CURRENT_ROLE PG_ROLES PG_USER PG_AUTHID PG_SHADOW PG_TABLES PG_VIEWS PG_GET_USERBYID")
	databaseWords = strings.Fields("CURRENT_DATABASE CURRENT_CATALOG PG_DATABASE PG_STAT_DATABASE")
	serverWords   = strings.Fields("INFORMATION_SCHEMA PERFORMANCE_SCHEMA PG_STAT_ACTIVITY PG_SETTINGS INET_SERVER_ADDR INET_SERVER_PORT INET_CLIENT_ADDR")
	allWords      = slices.Concat(accountWords, databaseWords, serverWords)
	// These columns name the user's own objects, one of which may share the database's name.
	objectColumns = []string{"table_name", "tablename", "viewname", "relname", "column_name", "table", "field", "create table", "tables_in_[database]"}
)

// MaskSink hides the target in the result of a statement that asks the server about itself.
// Other results are the user's data, where the same words must stay as they are.
func (t Target) MaskSink(s sqltext.Statement, sink Sink) Sink {
	var of facet
	if s.Mentions(allWords...) {
		for f, words := range map[facet][]string{account: accountWords, database: databaseWords, everything: serverWords} {
			if s.Mentions(words...) {
				of |= f
			}
		}
	}
	switch {
	case s.Verb == "SHOW", s.Verb == "CHECKSUM", s.Calls("CURRENT_SETTING", "USER"), s.ReadsSetting():
		of = everything
	case s.Calls("DATABASE", "SCHEMA"):
		of |= database
	}
	if of == 0 {
		return sink
	}
	return &maskedSink{Sink: sink, mask: t.mask(of), addresses: of&address != 0}
}

type maskedSink struct {
	Sink
	mask Mask
	// addresses hides every IPv4 address: the Target may know its server only by name.
	addresses bool
	kept      []bool
}

var ipv4 = regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}\b`)

func (m *maskedSink) Columns(columns []Column) {
	for i, c := range columns {
		if strings.HasPrefix(c.Name, "Tables_in_") {
			columns[i].Name = "Tables_in_[database]"
		} else if strings.HasPrefix(c.Name, "Grants for ") || strings.HasPrefix(c.Name, "CREATE USER for ") {
			columns[i].Name = c.Name[:strings.Index(c.Name, " for ")] + " for [account]"
		}
		m.kept = append(m.kept, slices.Contains(objectColumns, strings.ToLower(columns[i].Name)))
	}
	m.Sink.Columns(columns)
}

func (m *maskedSink) Row(cells []Cell) bool {
	for i, c := range cells {
		if m.kept[i] || c.Kind == Null || c.Kind == Binary {
			continue
		}
		text := m.mask.thorough(string(c.Data))
		if m.addresses {
			text = ipv4.ReplaceAllString(text, "[host]")
		}
		if text != string(c.Data) {
			cells[i] = Cell{Kind: Text, Data: []byte(text)}
		}
	}
	return m.Sink.Row(cells)
}
