// Package services reads what the repository ships: the server, and the connectors in services/connectors.yml.
// Its paths are relative to the repository's folder.
package services

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ListFile is the list of connectors.
const ListFile = "services/connectors.yml"

const serverName = "server"

var (
	plainName     = regexp.MustCompile(`^[a-z][a-z0-9]*$`)
	configKey     = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	versionNumber = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`)

	// reservedNames mean something else in the Dockerfile, the Compose file, the manifests or the installer.
	reservedNames = []string{
		"base", "build", "default", "executor", "files", "keys", "none", "planner", "postgres", "static", "store",
	}
)

// Service is the server or a connector. docs/releases.md explains the fields.
type Service struct {
	Name         string   `yaml:"name"`
	Alias        string   `yaml:"alias"`
	Port         uint16   `yaml:"port"`
	ConfigRoot   string   `yaml:"config_root"`
	Page         string   `yaml:"page"`
	Reloads      bool     `yaml:"reloads"`
	KeyFolder    bool     `yaml:"key_folder"`
	Extension    bool     `yaml:"extension"`
	OwnNetwork   bool     `yaml:"own_network"`
	LooseUnit    bool     `yaml:"loose_unit"`
	SharedMemory string   `yaml:"shared_memory"`
	Packages     []string `yaml:"packages"`
	ImageEnv     []string `yaml:"image_env"`

	// Version is what the file VERSION in the service's folder says.
	Version string `yaml:"-"`
}

// IsServer is false for a connector.
func (s Service) IsServer() bool { return s.Name == serverName }

// Folder holds the service's module.
func (s Service) Folder() string {
	if s.IsServer() {
		return "services/xagent-server"
	}
	return "services/" + s.Name
}

// Program is the name of the service's binary.
func (s Service) Program() string {
	if s.IsServer() {
		return "xagent-server"
	}
	return "xagent-" + s.Name + "-connector"
}

// Fleet is all the services.
type Fleet struct {
	Connectors []Service
	Server     Service
}

// All returns the connectors, and then the server.
func (f Fleet) All() []Service { return append(slices.Clone(f.Connectors), f.Server) }

// Read returns the services with their versions. It refuses a list that has a mistake, or that leaves a service out.
func Read() (Fleet, error) {
	connectors, err := readList()
	if err != nil {
		return Fleet{}, err
	}
	server := Service{Name: serverName, Alias: "xagent-server", Port: 18888, ConfigRoot: "server"}
	all := slices.Insert(connectors, 0, server)
	for i, service := range all {
		if err := checkEntry(service, all[:i]); err != nil {
			return Fleet{}, fmt.Errorf("%s: %q: %w", ListFile, service.Name, err)
		}
		all[i].Version, err = readVersion(service)
		if err != nil {
			return Fleet{}, err
		}
	}
	if err := checkNoneIsLeftOut(all); err != nil {
		return Fleet{}, err
	}
	return Fleet{Server: all[0], Connectors: all[1:]}, nil
}

func readList() ([]Service, error) {
	text, err := os.ReadFile(ListFile)
	if err != nil {
		return nil, fmt.Errorf("run this in the repository's folder: %w", err)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	var connectors []Service
	if err := decoder.Decode(&connectors); err != nil {
		return nil, fmt.Errorf("%s: %w", ListFile, err)
	}
	lines := strings.Split(string(text), "\n")
	for _, connector := range connectors {
		if line := "- name: " + connector.Name; !slices.Contains(lines, line) {
			return nil, fmt.Errorf("%s: the Makefile needs each entry to start with a line such as %q", ListFile, line)
		}
	}
	return connectors, nil
}

func checkEntry(service Service, earlier []Service) error {
	switch {
	case !plainName.MatchString(service.Name):
		return errors.New("a name has only small letters and digits")
	case slices.Contains(reservedNames, service.Name):
		return errors.New("the deployment files use this name for something else")
	case service.Port == 0:
		return errors.New("it needs a port")
	case !configKey.MatchString(service.ConfigRoot):
		return errors.New("it needs a config_root, of small letters, digits and underscores")
	case service.Page == "" && !service.IsServer():
		return errors.New("it needs a page")
	}
	for _, other := range earlier {
		if other.Name == service.Name || other.Port == service.Port || other.ConfigRoot == service.ConfigRoot {
			return fmt.Errorf("it has the name, the port or the config_root of %s", other.Name)
		}
	}
	return nil
}

func readVersion(service Service) (string, error) {
	file := service.Folder() + "/VERSION"
	text, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	version := strings.TrimSpace(string(text))
	if !versionNumber.MatchString(version) {
		return "", fmt.Errorf("%s must hold a version such as 1.2.3 or 1.2.3-rc.1, not %q", file, version)
	}
	return version, nil
}

func checkNoneIsLeftOut(listed []Service) error {
	files, err := filepath.Glob("services/*/VERSION")
	if err != nil {
		return err
	}
	for _, file := range files {
		folder := filepath.Dir(file)
		if !slices.ContainsFunc(listed, func(s Service) bool { return s.Folder() == folder }) {
			return fmt.Errorf("%s has a VERSION, but no entry in %s", folder, ListFile)
		}
	}
	return nil
}
