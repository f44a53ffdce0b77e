package tests

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
)

const modulePrefix = "github.com/xagent-fleet/xagent/"

// node is one of our packages, with paths relative to the repository.
type node struct {
	ImportPath string
	// Imports and Deps leave out the test files, whose imports are the other two.
	Imports, Deps             []string
	TestImports, XTestImports []string
}

// importGraph lists every package of the workspace.
func importGraph(t *testing.T) []node {
	cmd := exec.Command("go", "list", "-json=ImportPath,Imports,Deps,TestImports,XTestImports", modulePrefix+"...")
	cmd.Dir = harness.Root()
	out, err := cmd.Output()
	harness.Must(t, err)
	out = bytes.ReplaceAll(out, []byte(modulePrefix), nil)
	var nodes []node
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var n node
		harness.Must(t, decoder.Decode(&n))
		nodes = append(nodes, n)
	}
	if len(nodes) < 50 {
		t.Fatalf("only %d packages were found", len(nodes))
	}
	return nodes
}

func under(path string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return path == p || strings.HasPrefix(path, p+"/") })
}

// split returns the service that a package belongs to, and its path inside that.
func split(path string) (service, inside string) {
	if rest, ok := strings.CutPrefix(path, "services/"); ok {
		service, inside, _ = strings.Cut(rest, "/")
	}
	return service, inside
}

func inLayer(path string, layers ...string) bool {
	_, inside := split(path)
	return slices.ContainsFunc(layers, func(layer string) bool { return under(inside, "internal/"+layer) })
}

// isFake reports whether a package is one that only tests import.
func isFake(path string) bool {
	return strings.HasSuffix(path, "test") || under(path, "testbed", "tests")
}

func isConcreteDriver(path string) bool {
	_, inside := split(path)
	return strings.HasPrefix(inside, "internal/driver/")
}

// layers are in order, lowest first. The packages that make up main come last.
var layers = []string{
	"core", "driver", "tools", "perception", "storage", "runtime", "api", "supervisor", "server", "cli",
}

func rank(path string) int {
	if _, inside := split(path); inside == "" {
		return len(layers)
	}
	return slices.IndexFunc(layers, func(layer string) bool { return inLayer(path, layer) })
}

var (
	modelSDKs = []string{"github.com/openai/openai-go", "github.com/anthropics/anthropic-sdk-go"}
	serving   = []string{
		"pkg/connector",
		"github.com/modelcontextprotocol",
		"github.com/danielgtaylor/huma",
		"github.com/a-h/templ",
	}
	vendorSDKs = []string{
		"github.com/jackc/pgx", "github.com/go-sql-driver", "modernc.org/sqlite",
		"golang.org/x/crypto/ssh", "github.com/pkg/sftp",
		"github.com/go-telegram/bot", "github.com/larksuite", "github.com/chromedp",
	}
	platformSDKs = []string{
		"github.com/go-sql-driver", "github.com/pkg/sftp",
		"github.com/go-telegram/bot", "github.com/larksuite", "github.com/chromedp",
	}
)

// importRule forbids an edge. With deep it looks at everything that a package pulls in, not only at its own imports.
type importRule struct {
	name   string
	deep   bool
	broken func(from, to string) bool
	// example is an edge that the rule must catch.
	example [2]string
}

var importRules = []importRule{
	{"1: a vendor's SDK enters a connector only in a concrete driver", false, func(from, to string) bool {
		service, _ := split(from)
		return service != "" && service != "xagent-server" && !isConcreteDriver(from) && under(to, vendorSDKs...)
	}, [2]string{"services/ssh/internal/tools", "github.com/pkg/sftp"}},
	{"1: a driver holds no task state, so it has no store", true, func(from, to string) bool {
		return inLayer(from, "driver") && under(to, "pkg/state", "go.etcd.io/bbolt")
	}, [2]string{"services/ssh/internal/driver/openssh", "pkg/state"}},
	{"1: the server and the kit know no platform", true, func(from, to string) bool {
		return under(from, "services/xagent-server", "pkg") && under(to, platformSDKs...)
	}, [2]string{"services/xagent-server", "github.com/go-telegram/bot"}},
	{"2: tools and perception import no concrete driver", true, func(from, to string) bool {
		return inLayer(from, "tools", "perception") && isConcreteDriver(to)
	}, [2]string{"services/ssh/internal/tools", "services/ssh/internal/driver/openssh"}},
	{"4: the Planner can reach no tool and no store", true, func(from, to string) bool {
		return inLayer(from, "runtime/planner") &&
			(under(to, "pkg/client") || inLayer(to, "storage", "runtime/fleet", "runtime/executor"))
	}, [2]string{"services/xagent-server/internal/runtime/planner", "pkg/client"}},
	{"5: model SDKs enter only in the Planner", false, func(from, to string) bool {
		return under(to, modelSDKs...) && !inLayer(from, "runtime/planner")
	}, [2]string{"services/xagent-server/internal/runtime/turn", "github.com/openai/openai-go/v3"}},
	{"5: generated gRPC types enter only in the adapters and the Planner", false, func(from, to string) bool {
		return under(to, "proto") && !inLayer(from, "api/grpc", "runtime/planner")
	}, [2]string{"services/xagent-server/internal/runtime/turn", "proto/xagent/v1"}},
	{"5: HTTP serving and MCP enter only in the api layer", true, func(from, to string) bool {
		return under(to, serving...) && (inLayer(from, layers[:slices.Index(layers, "api")]...) ||
			under(from, "pkg/protocol", "pkg/tool", "pkg/client"))
	}, [2]string{"services/ssh/internal/tools", "pkg/connector"}},
	{"5: core, tools and the driver contracts have no HTTP at all", true, func(from, to string) bool {
		return to == "net/http" && !isConcreteDriver(from) && (inLayer(from, "core", "driver", "tools", "perception") ||
			under(from, "pkg/protocol", "pkg/tool", "pkg/im/platform"))
	}, [2]string{"services/xagent-server/internal/core", "net/http"}},
	{"6: imports run one way", false, func(from, to string) bool {
		return under(from, "services") && inLayer(to, layers...) && rank(to) > rank(from)
	}, [2]string{"services/xagent-server/internal/storage", "services/xagent-server/internal/runtime/turn"}},
	{"7: the kit depends on no other module of ours", true, func(from, to string) bool {
		return under(from, "pkg") && under(to, "services", "proto", "deploy", "testbed", "tests")
	}, [2]string{"pkg/im", "services/telegram/telegramtest"}},
	{"7: no service depends on another, or on the applications around it", true, func(from, to string) bool {
		own, _ := split(from)
		other, _ := split(to)
		return own != "" && ((other != "" && other != own) || under(to, "deploy", "tests"))
	}, [2]string{"services/feishu", "services/telegram/internal/api"}},
	{"no fake is shipped", true, func(from, to string) bool {
		return under(from, "services", "pkg") && under(to, "services", "pkg", "testbed") && isFake(to)
	}, [2]string{"services/xagent-server", "testbed/model"}},
}

func TestImportsKeepTheInvariants(t *testing.T) {
	t.Parallel()
	for _, rule := range importRules {
		if !rule.broken(rule.example[0], rule.example[1]) {
			t.Errorf("invariant %s: the rule misses its own example", rule.name)
		}
	}
	for _, n := range importGraph(t) {
		if isFake(n.ImportPath) {
			continue
		}
		if _, inside := split(n.ImportPath); under(inside, "internal") && rank(n.ImportPath) < 0 {
			t.Errorf("%s is in no layer; the layers are %v", n.ImportPath, layers)
		}
		for _, rule := range importRules {
			imports := n.Imports
			if rule.deep {
				imports = n.Deps
			}
			for _, to := range imports {
				if rule.broken(n.ImportPath, to) {
					t.Errorf("invariant %s: %s depends on %s", rule.name, n.ImportPath, to)
				}
			}
		}
	}
}

func TestTheKitAndTheServicesAreCheckedForLeaks(t *testing.T) {
	t.Parallel()
	const leaktest = "pkg/leaktest"
	for _, n := range importGraph(t) {
		imports := slices.Concat(n.TestImports, n.XTestImports)
		if !under(n.ImportPath, "pkg", "services") || n.ImportPath == leaktest || len(imports) == 0 {
			continue
		}
		if !slices.Contains(imports, leaktest) {
			t.Errorf("the tests of %s need: func TestMain(m *testing.M) { leaktest.Main(m) }", n.ImportPath)
		}
	}
}
