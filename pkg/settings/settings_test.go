package settings

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"golang.org/x/text/encoding/unicode"
)

type target struct {
	Line int
	Host string `yaml:"host"`
	Port int    `yaml:"port"`
}

type config struct {
	Key      secret.Value `yaml:"api_key"`
	Password secret.Value `yaml:"password"`
	Dir      Path         `yaml:"state_dir"`
	Rows     int          `yaml:"max_rows"`
	Ratio    float64      `yaml:"ratio"`
	Headless *bool        `yaml:"headless"`
	Hosts    []string     `yaml:"allow_hosts"`
	Targets  []target     `yaml:"targets"`
}

func read(text string) (config, []string, error) {
	c := config{Rows: 500}
	warnings, err := decode([]byte(text), "/etc/x", "svc", []any{&c})
	return c, warnings, err
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	want := config{
		Key:      "007",
		Dir:      "/etc/x/数据",
		Rows:     1000,
		Headless: new(true),
		Hosts:    []string{"a:1", "b"},
		Targets:  []target{{9, "db", 5432}},
	}
	random := rand.New(rand.NewPCG(3, 3))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 500 {
		indent, text := pick("  ", "    ", "\t", "\u00a0\u00a0", "\u3000"), ""
		line := func(depth int, key string, values ...string) {
			key = pick(key, strings.ToUpper(key), strings.ReplaceAll(key, "_", "-"))
			text += strings.Repeat(indent, depth) + key + pick(":", " :") +
				pick(" ", "   ", "\t", "\u00a0") + pick(values...) + pick("", "  ", " # note") + "\n"
		}
		line(0, "other", "{anything: [1]}")
		line(0, "svc", "")
		line(1, "api_key", "007", `"007"`, `' 007 '`)
		line(1, "state_dir", "数据", "./数据/", "/etc/x/数据")
		line(1, "max_rows", "1000", `"1000"`, "1_000", "1000.0", "01000")
		line(1, "headless", "true", "Yes", `"ON"`, "1")
		line(1, "allow_hosts", `["a:1", b]`, `"a:1, b,"`)
		line(1, "targets", "")
		text += indent + indent + "- {Host: ' db', port: " + pick("5432", `"5432 "`) + "}" + pick("", "\n", "\n\n")
		text += pick("", "\n```\n")
		text = pick(text, strings.ReplaceAll(text, "\n", "\r\n"))
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		got, warnings, err := read(pick(text, "\ufeff"+text, wide))
		if err != nil || warnings != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v, %v from:\n%s", got, warnings, err, text)
		}
	}
}

func TestErrorsNameTheLineAndNeverTheValue(t *testing.T) {
	for line, want := range map[string]string{
		"max_rows: marked":               "line 2: svc.max_rows must be a whole number",
		"max_rows: 99999999999999999999": "line 2: svc.max_rows must be a whole number",
		"ratio: NaN":                     "line 2: svc.ratio must be a number",
		"headless: marked":               "line 2: svc.headless must be true or false",
		"api_key: [marked]":              "line 2: svc.api_key must be a single value",
		"api_key: *marked":               "quote a value that starts with *",
		"api_key: !marked":               "line 2: svc.api_key starts with ! or &",
		"api_key: &marked":               "line 2: svc.api_key starts with ! or &",
		"api_key: @marked":               "line 2",
		"api_key:marked":                 "line 2: svc must be a section",
		"targets: {host: marked}":        "line 2: svc.targets must be a list",
		"targets: [{port: marked}]":      "line 2: svc.targets[0].port",
		"max_rows: 1\n  Max-Rows: 2":     "line 3: max_rows is already set on line 2",
		"targets: [&a {<<: *a}]":         "aliases repeat without end",
	} {
		_, _, err := read("svc:\n  " + line + "\n")
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "marked") {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestDefaultsMergesAndWarnings(t *testing.T) {
	c, warnings, err := read("base: &b {host: h, port: 1}\nsvc: {max_rows: , " +
		"password: ' p ', api_key:marked, targets: [{port: 2, <<: *b, colour: red}]}")
	want := []string{
		"line 2: unknown key svc.api_key is ignored",
		"line 2: unknown key svc.targets[0].colour is ignored",
	}
	if err != nil || c.Rows != 500 || c.Password != " p " ||
		c.Targets[0] != (target{2, "h", 2}) || !reflect.DeepEqual(warnings, want) {
		t.Fatalf("got %+v, %q, %v", c, warnings, err)
	}
	for _, text := range []string{"", "# nothing", "other: 1"} {
		if _, _, err := read(text); !errors.Is(err, ErrNoSection) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestTheFileAndThenVariablesFillEveryTarget(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "c.yml")
	if err := os.WriteFile(path, []byte("svc: {max_rows: 7, state_dir: data}"), 0o600); err != nil {
		t.Fatal(err)
	}
	var a, b config
	_, err := Load(path, "svc", &a, &b)
	if err != nil || a.Rows != 7 || b.Rows != 7 || a.Dir != Path(filepath.Join(dir, "data")) {
		t.Fatalf("got %+v, %+v, %v", a, b, err)
	}
	t.Setenv("XAGENT_MAX_ROWS", " 8 ")
	t.Setenv("XAGENT_STATE_DIR", "")
	t.Setenv("XAGENT_ALLOW_HOSTS", "a, b")
	t.Setenv("XAGENT_PASSWORD_FILE", path)
	err = FromEnv(&a, &b)
	if err != nil || a.Rows != 8 || b.Rows != 8 || a.Dir == "" || len(a.Hosts) != 2 || a.Password == "" {
		t.Fatalf("got %+v, %+v, %v", a, b, err)
	}
	t.Setenv("XAGENT_HEADLESS", "marked")
	if err := FromEnv(&a); fmt.Sprint(err) != "XAGENT_HEADLESS must be true or false" {
		t.Fatalf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("b: &b {port: '1'}\nsvc:\n\theadless: yes\n\tallow_hosts: a,b\n\ttargets:\n\t- <<: [*b]\n")
	f.Fuzz(func(t *testing.T, text string) {
		plain, _, err := read("#\n" + text)
		marked, _, markedErr := read("\ufeff#\n" + text)
		if err == nil && (markedErr != nil || !reflect.DeepEqual(plain, marked)) {
			t.Fatalf("a BOM changed %+v into %+v, %v", plain, marked, markedErr)
		}
	})
}
