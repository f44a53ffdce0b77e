package tests

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestShipKubernetesServicesFindTheirPods(t *testing.T) {
	t.Parallel()
	c := shipRender(t, harness.Root())
	const others = 4 // the server, the Planner, the Executor and PostgreSQL
	if len(c.workloads) != len(shipConnectors)+others {
		t.Fatalf("the workloads are %v", slices.Collect(maps.Keys(c.workloads)))
	}
	for name, w := range c.workloads {
		container := c.container(name)
		service := c.objects["Service/xagent-"+name].Spec
		if w.Spec.Template.Spec.Security["runAsNonRoot"] != true || container.Readiness == nil {
			t.Errorf("%s may run as root, or has no readiness probe", name)
		}
		port := container.Ports[0]
		usual := shipPorts[name] == "" || fmt.Sprint(port.Port) == shipPorts[name]
		if !usual || len(service.Ports) != 1 ||
			service.Ports[0].TargetPort != port.Name || service.Ports[0].Port != port.Port {
			t.Errorf("%s has %+v, and its service %+v", name, port, service.Ports)
		}
		for other, o := range c.workloads {
			selected := true
			for label, value := range service.Selector {
				selected = selected && o.Spec.Template.Metadata.Labels[label] == value
			}
			if selected != (other == name) {
				t.Errorf("the service of %s selects %s: %t", name, other, selected)
			}
		}
	}
}

// The database is not migrated while an older process is connected, so no old pod may wait for a new one to be ready.
func TestShipKubernetesStopsTheDatabasesUsersBeforeAnUpgrade(t *testing.T) {
	t.Parallel()
	c := shipRender(t, harness.Root())
	for _, name := range []string{"server", "executor"} {
		if strategy := c.workloads[name].Spec.Strategy.Type; strategy != "Recreate" {
			t.Errorf("the strategy of %s is %q, want Recreate", name, strategy)
		}
	}
}

func TestShipKubernetesSpeaksVerifiedTLS(t *testing.T) {
	t.Parallel()
	c := shipRender(t, harness.Root())
	shipHas(t, "the database's URL", c.reveal("xagent", "database-url"), "sslmode=verify-full")
	pg := c.startPostgres()
	harness.Eventually(t, "PostgreSQL to refuse a connection without TLS", func() bool {
		conn, err := pgconn.Connect(t.Context(), pg.URL("xagent"))
		if err == nil {
			_ = conn.Close(t.Context())
		}
		return err != nil && strings.Contains(err.Error(), "no encryption")
	})
	pods := map[string]*harness.Process{}
	for _, connector := range shipConnectors {
		pods[connector.Name] = c.start(connector.Name)
	}
	for _, name := range []string{"planner", "executor"} {
		pods[name] = c.start(name)
	}
	llm := model.Start(t, model.Script(model.Use("db_query", harness.Object{"sql": "SELECT 6 * 7"}), model.Say("done")))
	pods["server"] = c.start("server", llm.Env()...)

	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM([]byte(c.reveal("xagent-tls-server", "ca.crt")))
	for name, p := range pods {
		shipCheckCertificate(t, authority, name, p)
		shipCheckProbes(t, c.container(name), p)
	}
	for _, name := range shipServices {
		key := c.reveal("xagent", "api-key")
		if name != "server" {
			key = c.reveal("xagent-connector-keys", name)
		}
		trusting := &tls.Config{RootCAs: authority, ServerName: "xagent-" + name + ".xagent.svc"}
		shipHas(t, name+"'s metrics", shipGet(t, trusting, "https://"+pods[name].Addr+"/metrics", key), "xagent_")
	}

	toServer := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: pods["server"].Addr})
	toServer.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority, ServerName: "xagent-server"}}
	ingress := httptest.NewServer(toServer)
	defer ingress.Close()
	admin := shipAdmin(t, &harness.Process{URL: ingress.URL}, c.reveal("xagent", "admin-password"))
	shipAwaitOnline(admin, len(shipConnectors))

	// One turn crosses every kind of link: to the Planner, the Executor, a connector and the store.
	shipWrite(t, pods["database"].Dir+"/empty.db", "", 0)
	shipWrite(t, pods["database"].Dir+"/config.yml",
		"database_connector:\n  databases: [{id: empty, type: sqlite, path: empty.db}]\n", 0)
	harness.Eventually(t, "the new config", func() bool {
		return strings.Contains(pods["database"].Log(), "settings reloaded")
	})
	admin.Must("POST", "/connectors/resource.database/probe", nil, nil)
	admin.Connect("resource.database", "database_login", harness.Object{"resource_key": "empty"})
	session := admin.NewSession()
	admin.Ask(session, "multiply")
	answered := func(m harness.Message) bool { return m.Status == "ok" && strings.Contains(m.Text, "42") }
	if messages := admin.Messages(session); !slices.ContainsFunc(messages, answered) {
		t.Errorf("the turn has %+v", messages)
	}

	// A certificate of another authority is not trusted, though it has the right name.
	c.applySecrets("certificates")
	c.mount("ssh", pods["ssh"])
	pods["ssh"].Crash()
	harness.Eventually(t, "the server to refuse the certificate", func() bool {
		_, answer, _ := admin.Try("POST", "/connectors/resource.ssh/probe", nil)
		return strings.Contains(string(answer), "unknown authority")
	})
}

// shipCheckCertificate wants a pod to prove its own Service's name, and no other.
func shipCheckCertificate(t *testing.T, authority *x509.CertPool, name string, p *harness.Process) {
	t.Helper()
	config := &tls.Config{RootCAs: authority, ServerName: "xagent-" + name}
	if name == "planner" || name == "executor" {
		config.NextProtos = []string{"h2"}
	}
	conn, err := tls.Dial("tcp", p.Addr, config)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	defer conn.Close()
	if conn.ConnectionState().PeerCertificates[0].VerifyHostname("xagent-postgres") == nil {
		t.Errorf("%s could pass for PostgreSQL", name)
	}
}

// shipCheckProbes does what the kubelet does, which checks no certificate.
func shipCheckProbes(t *testing.T, container shipContainer, p *harness.Process) {
	t.Helper()
	for _, probe := range []*shipProbe{container.Startup, container.Readiness, container.Liveness} {
		switch {
		case probe == nil:
		case probe.HTTP.Path != "":
			scheme := strings.ToLower(cmp.Or(probe.HTTP.Scheme, "HTTP"))
			shipGet(t, &tls.Config{InsecureSkipVerify: true}, scheme+"://"+p.Addr+probe.HTTP.Path, "")
		case len(probe.Exec.Command) > 0:
			if out, err := p.Command(probe.Exec.Command[1:]...); err != nil {
				t.Errorf("%v: %v: %s", probe.Exec.Command, err, out)
			}
		}
	}
}

func shipGet(t *testing.T, config *tls.Config, address, key string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	harness.Must(t, err)
	req.Header.Set("Authorization", "Bearer "+key)
	resp, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(req)
	harness.Must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s gave %s, %v: %s", address, resp.Status, err, body)
	}
	return string(body)
}
