package main

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/xagent-fleet/xagent/deploy/internal/services"
)

// A file that people edit has its generated lines between "# BEGIN <template> (make generate)" and "# END".
const (
	beginPrefix = "# BEGIN "
	beginSuffix = " (make generate)"
	endMarker   = "# END"
)

var markedFiles = []string{
	"docker-compose.yml",
	"deploy/Dockerfile",
	"deploy/install.sh",
	"deploy/compose/keys.sh",
	"deploy/compose/server/config.yml",
	"deploy/kubernetes/kustomization.yaml",
	"deploy/kubernetes/secrets.sh",
	"deploy/kubernetes/server/config.yml",
	"deploy/kubernetes/server/kustomization.yaml",
}

const supervisorFile = "services/xagent-server/internal/supervisor/connectors_gen.go"

//go:embed templates/*.tmpl
var templateFiles embed.FS

var templates = template.Must(template.New("").
	Funcs(template.FuncMap{"join": strings.Join, "kubernetesPatches": kubernetesPatches}).
	ParseFS(templateFiles, "templates/*.tmpl"))

func renderAll(fleet services.Fleet) ([]file, error) {
	supervisor, err := renderSupervisor(fleet)
	if err != nil {
		return nil, err
	}
	files := []file{supervisor}
	for _, path := range markedFiles {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		content, err := fillMarked(string(text), fleet)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		files = append(files, file{path, content})
	}
	for _, connector := range fleet.Connectors {
		own, err := renderOwnFiles(connector)
		if err != nil {
			return nil, err
		}
		files = append(files, own...)
	}
	return files, nil
}

// render runs a template, and ends its text with one line break.
func render(name string, data any) ([]byte, error) {
	var out bytes.Buffer
	if err := templates.ExecuteTemplate(&out, name, data); err != nil {
		return nil, err
	}
	return append(bytes.Trim(out.Bytes(), "\n"), '\n'), nil
}

func renderSupervisor(fleet services.Fleet) (file, error) {
	source, err := render("supervisor", fleet)
	if err != nil {
		return file{}, err
	}
	source, err = format.Source(source)
	return file{supervisorFile, source}, err
}

// fillMarked replaces the lines between each pair of markers, and keeps all others.
func fillMarked(text string, fleet services.Fleet) ([]byte, error) {
	var out []byte
	inside := false
	filled := 0
	for line := range strings.Lines(text) {
		marker := strings.TrimSpace(line)
		begins := strings.HasPrefix(marker, beginPrefix) && strings.HasSuffix(marker, beginSuffix)
		switch {
		case begins && inside:
			return nil, fmt.Errorf("%q is missing before %q", endMarker, marker)
		case begins:
			name := strings.TrimSuffix(strings.TrimPrefix(marker, beginPrefix), beginSuffix)
			generated, err := render(name, fleet)
			if err != nil {
				return nil, err
			}
			out = append(out, line...)
			out = append(out, generated...)
			inside = true
		case inside && marker == endMarker:
			out = append(out, line...)
			inside = false
			filled++
		case !inside:
			out = append(out, line...)
		}
	}
	if inside || filled == 0 {
		return nil, fmt.Errorf("a marker is missing: %q or %q", beginPrefix+"<template>"+beginSuffix, endMarker)
	}
	return out, nil
}

// renderOwnFiles returns a connector's kustomization, and those of its config files that do not exist yet.
// People edit a config file, so it is written only once.
func renderOwnFiles(connector services.Service) ([]file, error) {
	kustomization, err := render("kubernetes-connector", connector)
	if err != nil {
		return nil, err
	}
	files := []file{{kubernetesFolder(connector) + "/kustomization.yaml", kustomization}}
	config, err := render("config", connector)
	if err != nil {
		return nil, err
	}
	for _, folder := range []string{kubernetesFolder(connector), "deploy/compose/" + connector.Name} {
		path := folder + "/config.yml"
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			files = append(files, file{path, config})
		}
	}
	return files, nil
}

func kubernetesFolder(connector services.Service) string {
	return "deploy/kubernetes/connectors/" + connector.Name
}

// kubernetesPatches returns the names of the manifests that people have put in a connector's folder.
func kubernetesPatches(connector services.Service) ([]string, error) {
	paths, err := filepath.Glob(kubernetesFolder(connector) + "/*.yaml")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, path := range paths {
		if name := filepath.Base(path); name != "kustomization.yaml" {
			names = append(names, name)
		}
	}
	return names, nil
}
