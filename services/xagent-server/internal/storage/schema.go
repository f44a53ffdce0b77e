package storage

import (
	"embed"
	"regexp"
	"slices"
	"strings"
)

//go:embed migrations/*.sql
var migrations embed.FS

// schemaScripts are the migrations, in the order of their names.
var schemaScripts = readScripts()

// Format is the version of the schema that this release writes: the number of its migrations.
func Format() int { return len(schemaScripts) }

func readScripts() (scripts []string) {
	files, _ := migrations.ReadDir("migrations") // what is embedded can be read
	for _, file := range files {
		script, _ := migrations.ReadFile("migrations/" + file.Name())
		scripts = append(scripts, string(script))
	}
	return scripts
}

// inDialect adapts a migration to the store's engine.
func (s *Store) inDialect(script string) string {
	if s.Postgres() {
		return strings.ReplaceAll(script, " BLOB ", " BYTEA ")
	}
	return script
}

var tableStatement = regexp.MustCompile(`(?m)^(CREATE|DROP|ALTER) TABLE (\w+)(?: RENAME TO (\w+))?`)

// tablesOf lists the tables that scripts make, each after those that it refers to.
// River's are not among them: the sweep queues again whatever has lost its job.
func tablesOf(scripts []string) (names []string) {
	for _, match := range tableStatement.FindAllStringSubmatch(strings.Join(scripts, "\n"), -1) {
		verb, name, newName := match[1], match[2], match[3]
		switch {
		case verb == "CREATE":
			names = append(names, name)
		case verb == "DROP":
			names = slices.DeleteFunc(names, func(known string) bool { return known == name })
		case newName != "":
			names[slices.Index(names, name)] = newName
		}
	}
	return names
}
