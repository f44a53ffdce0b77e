package api

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/settings"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
	"github.com/xagent-fleet/xagent/services/database/internal/driver/mysql"
	"github.com/xagent-fleet/xagent/services/database/internal/driver/postgres"
	"github.com/xagent-fleet/xagent/services/database/internal/driver/sqlite"
	"github.com/xagent-fleet/xagent/services/database/internal/tools"
)

const (
	// maxResultBytes leaves room in a 4 MiB packet for the envelope and for late type names.
	maxResultBytes    = 4<<20 - 256<<10
	minResultBytes    = 256
	maxTimeoutSeconds = 24 * 60 * 60
	maxConnections    = 1000
)

// Settings is the section database_connector.
type Settings struct {
	QueryTimeoutSeconds int        `yaml:"query_timeout_seconds"`
	MaxRows             int        `yaml:"max_rows"`
	MaxResultBytes      int        `yaml:"max_result_bytes"`
	MaxConnections      int        `yaml:"max_connections"`
	Databases           []Database `yaml:"databases"`

	// resources is what check makes of Databases.
	resources []resource
}

// Database is one entry of databases.
type Database struct {
	Line         int
	ID           string        `yaml:"id"`
	DisplayName  string        `yaml:"display_name"`
	Description  string        `yaml:"description"`
	Type         string        `yaml:"type"`
	Host         string        `yaml:"host"`
	Port         int           `yaml:"port"`
	DatabaseName string        `yaml:"database_name"`
	Path         settings.Path `yaml:"path"`
	Writable     *bool         `yaml:"writable"`

	TLSMode       string        `yaml:"tls_mode"`
	TLSCAFile     settings.Path `yaml:"tls_ca_file"`
	TLSCertFile   settings.Path `yaml:"tls_cert_file"`
	TLSKeyFile    settings.Path `yaml:"tls_key_file"`
	TLSServerName string        `yaml:"tls_server_name"`

	AllowCleartextPassword bool `yaml:"allow_cleartext_password"`
}

// resource is a checked Database. Its target has no account yet.
type resource struct {
	tools.Resource
	limits tools.Limits
	target driver.Target
	open   func(driver.Target) driver.Driver
}

func (r resource) needsAccount() bool { return r.target.Path == "" }

var engines = map[string]struct {
	name string
	port int
	open func(driver.Target) driver.Driver
}{
	"postgresql": {"postgresql", 5432, postgres.New}, "postgres": {"postgresql", 5432, postgres.New},
	"mysql": {"mysql", 3306, mysql.New}, "mariadb": {"mariadb", 3306, mysql.New},
	"sqlite": {"sqlite", 0, sqlite.New}, "sqlite3": {"sqlite", 0, sqlite.New},
}

var validID = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]{0,63}$`)

// check names lines and keys, never a host, a database or a path: its errors are logged.
func check(c *connector.Config[Settings]) error {
	s := &c.Settings
	switch {
	case s.QueryTimeoutSeconds < 1 || s.QueryTimeoutSeconds > maxTimeoutSeconds:
		return fmt.Errorf("query_timeout_seconds must be from 1 to %d", maxTimeoutSeconds)
	case s.MaxRows < 1:
		return errors.New("max_rows must be above 0")
	case s.MaxResultBytes < minResultBytes:
		return fmt.Errorf("max_result_bytes must be at least %d", minResultBytes)
	case s.MaxConnections < 1 || s.MaxConnections > maxConnections:
		return fmt.Errorf("max_connections must be from 1 to %d", maxConnections)
	case s.MaxResultBytes > maxResultBytes:
		s.MaxResultBytes = maxResultBytes
		c.Warnings = append(c.Warnings, fmt.Sprintf("max_result_bytes is lowered to %d, so that a result fits in a packet", maxResultBytes))
	}
	lines := map[string]int{}
	for _, d := range s.Databases {
		r, err := s.resource(d)
		if first, taken := lines[strings.ToLower(d.ID)]; taken {
			err = fmt.Errorf("the id %q is already used on line %d", d.ID, first)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", d.Line, err)
		}
		if !r.needsAccount() {
			if _, err := os.Stat(r.target.Path); err != nil {
				c.Warnings = append(c.Warnings, fmt.Sprintf("line %d: the file of %q is missing; the connector does not create it", d.Line, d.ID))
			}
		}
		lines[strings.ToLower(d.ID)], s.resources = d.Line, append(s.resources, r)
	}
	return nil
}

func (s *Settings) resource(d Database) (r resource, err error) {
	engine, known := engines[strings.ToLower(d.Type)]
	switch {
	case !validID.MatchString(d.ID):
		return r, errors.New("a database needs an id of up to 64 letters, digits, dots, hyphens and underscores")
	case !known:
		return r, errors.New("type must be postgresql, mysql, mariadb or sqlite")
	}
	file := engine.name == "sqlite"
	r.open = engine.open
	r.Resource = tools.Resource{Key: d.ID, Label: cmp.Or(d.DisplayName, d.ID), Description: d.Description, Type: engine.name, Writable: !file}
	if d.Writable != nil {
		r.Writable = *d.Writable
	}
	r.limits = tools.Limits{Timeout: time.Duration(s.QueryTimeoutSeconds) * time.Second, MaxRows: s.MaxRows, MaxBytes: s.MaxResultBytes}
	r.target = driver.Target{Writable: r.Writable, MaxConnections: s.MaxConnections, Timeout: r.limits.Timeout}
	if file {
		if d.Path == "" {
			return r, errors.New("a sqlite database needs a path")
		}
		r.target.Path, err = filepath.Abs(string(d.Path))
		return r, err
	}
	if r.target.Database = d.DatabaseName; d.DatabaseName == "" || d.Host == "" {
		return r, fmt.Errorf("a %s database needs a host and a database_name", engine.name)
	}
	if r.target.Host, r.target.Port, err = d.address(engine.port); err != nil {
		return r, err
	}
	err = d.secure(&r.target)
	return r, err
}

// address also reads a host that was pasted with its port.
func (d Database) address(defaultPort int) (host string, port int, err error) {
	host, port = d.Host, d.Port
	if !strings.HasPrefix(host, "/") {
		if strings.ContainsAny(host, "/@ ") {
			return "", 0, errors.New("host must be a name or an address, not a URL; users enter their accounts when they log in")
		}
		if name, digits, err := net.SplitHostPort(host); err == nil {
			n, err := strconv.Atoi(digits)
			if err != nil || port != 0 && port != n {
				return "", 0, errors.New("the port in host is not a number, or differs from port")
			}
			host, port = name, n
		}
		host = strings.Trim(host, "[]")
	}
	if port = cmp.Or(port, defaultPort); port < 1 || port > 65535 || host == "" {
		return "", 0, errors.New("a host is needed, with a port from 1 to 65535")
	}
	return host, port, nil
}
