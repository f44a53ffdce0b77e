package tests

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/browser/browsertest"
	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/services/weixin/weixintest"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestAllSevenServicesConform(t *testing.T) {
	t.Parallel()
	server := harness.StartServer(t, harness.ServerOptions{})
	conforms := func(t *testing.T, url, key string) {
		out, err := server.Command("conformance", url, "--api-key", key)
		if err != nil || !strings.Contains(strings.ToLower(out), "pass") {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	t.Run("server", func(t *testing.T) { conforms(t, server.URL, harness.ServerKey) })
	for name, config := range map[string]func(*testing.T) string{
		"telegram": func(t *testing.T) string { return chatTelegramConfig(telegramtest.Start(t).URL) },
		"weixin":   func(t *testing.T) string { return weixintest.Start(t).Config() },
		"feishu":   func(t *testing.T) string { return feishutest.Start(t).Config() },
		"browser":  func(t *testing.T) string { return browsertest.NewSite(t).Config() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conforms(t, harness.StartConnector(t, name, config(t)).URL, harness.ConnectorKey)
		})
	}
	for name, start := range map[string]func(*testing.T) *harness.Process{
		"database": func(t *testing.T) *harness.Process { return harness.StartDatabase(t, chatOrders).Process },
		"ssh":      func(t *testing.T) *harness.Process { return harness.StartSSH(t, sshd.Start(t, sshd.Options{})) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conforms(t, start(t).URL, harness.ConnectorKey)
		})
	}
	if out, err := server.Command("conformance", server.URL, "--api-key", "wrong"); err == nil {
		t.Errorf("a wrong key passes:\n%s", out)
	}
}
