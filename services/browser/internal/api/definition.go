// Package api wires the browser connector to the kit: settings, logins, the extension's routes, and the control of
// each call.
package api

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/services/browser/extension"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/headless"
	"github.com/xagent-fleet/xagent/services/browser/internal/perception"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/egress"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/pool"
)

const (
	socketPath   = "extension"
	downloadPath = "xagent-extension.zip"

	maxSceneBytes  = 1 << 20
	maxIdleSeconds = 30 * 24 * 3600
)

// Settings is the section browser_connector.
type Settings struct {
	Headless     bool     `yaml:"headless"`
	ChromiumPath string   `yaml:"chromium_path"`
	NoSandbox    bool     `yaml:"no_sandbox"`
	AllowHosts   []string `yaml:"allow_hosts"`
	AllowPublic  bool     `yaml:"allow_public"`
	MaxBrowsers  int      `yaml:"max_browsers"`
	IdleTimeout  int      `yaml:"idle_timeout_seconds"`
	SceneBytes   int      `yaml:"max_scene_bytes"`
}

// Definition is the connector. Its headless browsers look up names with resolver.
func Definition(version string, skill fs.FS, resolver egress.Resolver) connector.Definition[Settings] {
	version = strings.TrimSpace(version)
	return connector.Definition[Settings]{
		Info: connector.Info{
			CardID:       "device.browser",
			Name:         core.Texts.English("connector.name"),
			Description:  core.Texts.English("connector.description"),
			Version:      version,
			Provider:     "browser",
			Files:        true,
			DataClasses:  []string{"web_pages", "screenshots", "files"},
			RelayPaths:   []string{socketPath},
			Skill:        skill,
			Translations: core.Texts.Translations(),
		},
		Command:    "browser",
		ConfigRoot: "browser_connector",
		Port:       19093,
		Defaults: Settings{
			Headless:    true,
			AllowPublic: true,
			MaxBrowsers: 8,
			IdleTimeout: 900,
			SceneBytes:  16 << 10,
		},
		Check: check,
		New: func(rt *connector.Runtime, s Settings) (connector.Service, error) {
			return newService(rt, s, version, resolver)
		},
		Commands: func(func() (connector.Config[Settings], error)) []*cobra.Command {
			return []*cobra.Command{extensionCommand(version)}
		},
	}
}

func check(c *connector.Config[Settings]) error {
	s := &c.Settings
	s.ChromiumPath = strings.TrimSpace(s.ChromiumPath)
	// A bare name is looked for on PATH; anything else is a path, relative to the file.
	isPath := s.ChromiumPath != "" && filepath.Base(s.ChromiumPath) != s.ChromiumPath
	if isPath && !filepath.IsAbs(s.ChromiumPath) {
		dir, err := filepath.Abs(c.Dir)
		if err != nil {
			return err
		}
		s.ChromiumPath = filepath.Join(dir, s.ChromiumPath)
	}
	p, err := s.pool()
	if err != nil {
		return err
	}
	switch {
	case s.MaxBrowsers < 1 || s.IdleTimeout < 1 || s.IdleTimeout > maxIdleSeconds:
		return errors.New("max_browsers and idle_timeout_seconds must be above 0, and the latter at most 30 days")
	case s.SceneBytes < perception.MinSceneBytes || s.SceneBytes > maxSceneBytes:
		return fmt.Errorf("max_scene_bytes must be from %d to %d", perception.MinSceneBytes, maxSceneBytes)
	case s.Headless && p.Program == "" && s.ChromiumPath != "":
		c.Warnings = append(c.Warnings, "chromium_path does not name a program, so only the extension is offered")
	case s.Headless && p.Program == "":
		c.Warnings = append(c.Warnings, "Chromium is not on PATH, so only the extension is offered; "+
			"install it, or set chromium_path or headless: false")
	}
	return nil
}

func (s Settings) pool() (pool.Settings, error) {
	rules, err := egress.ParseRules(s.AllowHosts, s.AllowPublic)
	if err != nil {
		return pool.Settings{}, err
	}
	settings := pool.Settings{
		NoSandbox:   s.NoSandbox,
		Rules:       rules,
		MaxBrowsers: s.MaxBrowsers,
		IdleTimeout: time.Duration(s.IdleTimeout) * time.Second,
	}
	if s.Headless {
		settings.Program = headless.Find(s.ChromiumPath)
	}
	return settings, nil
}

func extensionCommand(version string) *cobra.Command {
	var out string
	c := &cobra.Command{
		Use:   "extension",
		Short: "Write the Chrome extension as a zip file",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			archive, err := extension.Zip(version)
			if err != nil {
				return err
			}
			return os.WriteFile(out, archive, 0o644)
		},
	}
	c.Flags().StringVar(&out, "out", downloadPath, "file to write")
	return c
}
