package tests

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestShipListAgreesWithTheConnectors(t *testing.T) {
	t.Parallel()
	table := shipRead(t, harness.Root(), "docs/connectors.md")
	for _, connector := range shipConnectors {
		p := harness.NewConnector(t, connector.Name, connector.ConfigRoot+":\n  colour: red\n")
		shipHas(t, connector.Name+"'s help", backupRuns(t, p, "start", "--help"), "127.0.0.1:"+connector.Port)
		// A connector warns of an unknown key only under its own root.
		shipHas(t, connector.Name+"'s warning", backupRuns(t, p, "check-config"), connector.ConfigRoot+".colour")
		shipHas(t, "docs/connectors.md", table,
			"("+filepath.Base(connector.Page)+")", "| "+connector.Port+" | `"+connector.ConfigRoot+"` |")
	}
}

// TestShipANewConnector adds the kit's example to a copy of the repository, as docs/releases.md says to.
func TestShipANewConnector(t *testing.T) {
	t.Parallel()
	repository := shipRepository(t)
	folder := filepath.Join(repository, "services/notes")
	shipWrite(t, folder+"/main.go", shipRead(t, repository, "pkg/examples/notes/main.go"), 0)
	shipWrite(t, folder+"/go.mod", "module github.com/xagent-fleet/xagent/services/notes\n\ngo 1.26.0\n", 0)
	shipWrite(t, folder+"/VERSION", "1.0.0\n", 0)
	shipRun(t, repository, "go", "work", "use", "./services/notes")
	const entry = "\n- name: notes\n  port: 19100\n  config_root: notes_connector\n  page: docs/notes.md\n"
	list := filepath.Join(repository, "services/connectors.yml")
	shipWrite(t, list, shipRead(t, list)+entry, 0)

	check := []string{"go", "run", "./deploy/generate", "-check"}
	shipFails(t, shipCommand(repository, nil, check...), "docker-compose.yml")
	shipRun(t, repository, "make", "generate-deploy", "build-notes")
	shipRun(t, repository, check...)

	t.Run("image", func(t *testing.T) {
		images := shipNewImages(t)
		images.runUntilHealthy("notes", images.build(repository, "notes", "bin/xagent-notes-connector", "19100"))
	})

	t.Run("catalog and installer", func(t *testing.T) {
		catalog := t.TempDir()
		shipRun(t, repository, "make", "dist", "SERVICE=notes", "DIST="+catalog, "PLATFORMS="+shipPlatform)
		in := shipNewInstaller(t, catalog)
		shipHas(t, "the installer's report", in.run(), "address: http://127.0.0.1:19100")
		shipHas(t, "the config", shipRead(t, in.config("notes")), "notes_connector:\n")
		in.process("notes").Start()
	})

	t.Run("Compose", func(t *testing.T) {
		project := shipReadCompose(t, repository)
		apiEqual(t, "the target", project.Services["notes"].Build.Target, "notes")
		volumes := t.TempDir()
		for _, volume := range project.Services["keys"].Volumes {
			if name, ok := strings.CutPrefix(volume.Target, "/volumes/"); ok {
				shipRun(t, volumes, "mkdir", name)
			}
		}
		shipRun(t, repository, "sh", "deploy/compose/keys.sh", volumes)
		apiEqual(t, "the server's key", shipRead(t, volumes, "server/connectors/notes.key"),
			shipRead(t, volumes, "notes/api.key"))
		shipHas(t, "its config", shipRead(t, repository, "deploy/compose/notes/config.yml"), "notes_connector:\n")
		shipHas(t, "the server's config", shipRead(t, repository, "deploy/compose/server/config.yml"), "//notes:19100")
	})

	t.Run("Kubernetes", func(t *testing.T) {
		c := shipRender(t, repository)
		apiEqual(t, "the port", c.objects["Service/xagent-notes"].Spec.Ports[0].Port, 19100)
		own := c.files("notes")
		server := c.files("server")
		apiEqual(t, "the server's key", server["/run/xagent/notes"], own["/run/xagent/api.key"])
		shipHas(t, "its certificate", own["/run/xagent-tls/tls.crt"], "BEGIN CERTIFICATE")
		shipHas(t, "its config", own["/etc/xagent/config.yml"], "notes_connector:\n")
		shipHas(t, "the server's config", server["/etc/xagent/config.yml"], "https://xagent-notes:19100")
	})
}
