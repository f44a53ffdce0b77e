package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const (
	// Up to maxDescribed tables come with their details, if those fit in maxDetailBytes.
	maxDescribed   = 40
	maxDetailBytes = 32 << 10
	// Otherwise names are listed until maxListBytes.
	maxListBytes       = 12 << 10
	maxListedComment   = 120
	maxPatternBytes    = 1000
	maxDefinitionBytes = 4 << 10
)

type infoArgs struct {
	Table string `json:"table,omitempty" jsonschema:"A table, a view, or a pattern such as *order*; by default all."`
}

type infoResult struct {
	Type       string         `json:"type"`
	TableCount int            `json:"table_count"`
	Tables     []driver.Table `json:"tables"`
	Truncated  bool           `json:"truncated"`
	Note       string         `json:"note,omitempty"`
}

func getInfo(ctx context.Context, _ *tool.Call, db Access, in infoArgs) (infoResult, error) {
	if len(in.Table) > maxPatternBytes {
		return infoResult{}, driver.Errorf(driver.Refused, "table is longer than %d bytes", maxPatternBytes)
	}
	tables, err := db.Tables(ctx)
	if err != nil {
		return infoResult{}, err
	}
	countChildren(tables)
	if wanted := strings.TrimSpace(in.Table); wanted != "" {
		tables, err = find(tables, wanted)
		if err != nil {
			return infoResult{}, err
		}
	}
	found := len(tables)
	tables = foldChildren(tables)
	out, err := present(ctx, db, tables)
	if folded := found - len(tables); folded > 0 {
		out.Note = strings.TrimSpace(fmt.Sprintf("%s %d partitions or child tables are counted under their parents. "+
			"Pass table for one of them.", out.Note, folded))
	}
	return out, err
}

// present gives the tables' details if they fit, and otherwise their names.
func present(ctx context.Context, db Access, tables []driver.Table) (infoResult, error) {
	out := infoResult{Type: db.Type, TableCount: len(tables)}
	if len(tables) <= maxDescribed {
		out.Tables = slices.Clone(tables)
		if err := db.Describe(ctx, out.Tables); err != nil {
			return infoResult{}, err
		}
		for i := range out.Tables {
			trimDefinitions(&out.Tables[i], engines[db.Type])
		}
		if len(tables) == 1 || size(out.Tables) <= maxDetailBytes {
			return out, nil
		}
	}
	out.Tables = nil
	out.Note = "Only names are listed. Pass table for the columns of one."
	room := maxListBytes
	for _, t := range tables {
		t.Comment = fmt.Sprintf("%.*s", maxListedComment, t.Comment)
		t.Children = nil
		room -= size(t) + 1
		if room < 0 {
			out.Truncated = true
			out.Note = fmt.Sprintf("Only %d of %d names are listed. "+
				"Pass table: a name for its columns, or a pattern such as *order* to search.",
				len(out.Tables), len(tables))
			break
		}
		out.Tables = append(out.Tables, t)
	}
	return out, nil
}

// trimDefinitions cuts long SQL short, and keeps a password in it, such as that of a dblink, from the model.
func trimDefinitions(t *driver.Table, engine sqltext.Engine) {
	trim := func(sql string) string {
		sql = sqltext.HideSecrets(sql, nil, engine, "[password]").SQL
		if len(sql) > maxDefinitionBytes {
			return strings.ToValidUTF8(sql[:maxDefinitionBytes], "") + "…"
		}
		return sql
	}
	t.Definition = trim(t.Definition)
	for i, trigger := range t.Triggers {
		t.Triggers[i] = trim(trigger)
	}
}

func size(v any) int {
	text, _ := json.Marshal(v)
	return len(text)
}

var unquote = strings.NewReplacer(`"`, "", "`", "", "[", "", "]", "")

// find tries the name as it is, then without quotes, then in any case or as a pattern, then in any schema.
func find(tables []driver.Table, wanted string) ([]driver.Table, error) {
	bare := unquote.Replace(wanted)
	wild := strings.NewReplacer(`\*`, ".*", "%", ".*").Replace(regexp.QuoteMeta(strings.ToValidUTF8(bare, "")))
	matching := func(pattern string) func(driver.Table) bool {
		re := regexp.MustCompile("(?is)" + pattern)
		return func(t driver.Table) bool { return re.MatchString(unquote.Replace(t.Name)) }
	}
	filter := func(keep func(driver.Table) bool) (found []driver.Table) {
		for _, t := range tables {
			if keep(t) {
				found = append(found, t)
			}
		}
		return found
	}
	whole := regexp.MustCompile("(?is)^" + wild + "$")
	for _, keep := range []func(driver.Table) bool{
		func(t driver.Table) bool { return t.Name == wanted },
		func(t driver.Table) bool { return unquote.Replace(t.Name) == bare || t.Qualified == bare },
		func(t driver.Table) bool { return strings.Contains(bare, ".") && whole.MatchString(t.Qualified) },
		matching(`(^|\.)` + wild + "$"),
	} {
		if found := filter(keep); found != nil {
			return found, nil
		}
	}
	const maxSuggested = 10
	var similar []string
	for _, t := range filter(matching(strings.TrimSuffix(wild, "s"))) {
		if len(similar) < maxSuggested {
			similar = append(similar, t.Name)
		}
	}
	if similar == nil {
		return nil, tool.Failf("no table or view matches %.100q; leave table out to list them", wanted)
	}
	return nil, tool.Failf("no table or view matches %.100q; similar names: %s", wanted, strings.Join(similar, ", "))
}
