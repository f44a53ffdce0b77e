package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/deploy/internal/services"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const stampedPackage = "github.com/xagent-fleet/xagent/pkg/connector"

// fixedSettings keep the builder's own Go settings from changing the bytes.
var fixedSettings = []string{
	"CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false", "GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=",
}

// builder makes one service's files, with dir as its scratch folder.
type builder struct {
	service services.Service
	source  source
	dir     string
}

// release describes the service's version, under a name and a path in the catalog. It has no files yet.
func (b builder) release(name, path string) release {
	r := release{
		Format:    catalogFormat,
		Name:      name,
		Version:   b.service.Version,
		Protocol:  protocol.Version,
		GitRev:    b.source.revision,
		BuildTime: b.source.time.Format(time.RFC3339),
		Go:        runtime.Version(),
		path:      path,
	}
	if tag := tagOf(b.service); slices.Contains(b.source.tags, tag) {
		r.GitTag = tag
	}
	return r
}

// binary builds for a platform, once, and returns the file.
func (b builder) binary(platform string) (string, error) {
	path := filepath.Join(b.dir, platform, b.service.Program())
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	r := b.release(b.service.Name, "")
	stamp := func(variable, value string) string { return " -X " + stampedPackage + "." + variable + "=" + value }
	ldflags := "-s -w" + stamp("gitTag", r.GitTag) + stamp("gitRev", r.GitRev) + stamp("buildTime", r.BuildTime)
	cmd := exec.Command("go", "build", "-ldflags", ldflags, "-o", path, "./"+b.service.Folder())
	system, arch, _ := strings.Cut(platform, "/")
	cmd.Env = slices.Concat(os.Environ(), fixedSettings, []string{"GOOS=" + system, "GOARCH=" + arch})
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build for %s: %w\n%s", platform, err, out)
	}
	return path, nil
}

// archive builds the binary for a platform, and packs it alone.
func (b builder) archive(platform string) (file, error) {
	path, err := b.binary(platform)
	if err != nil {
		return file{}, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return file{}, err
	}
	packed, err := pack(b.service.Program(), program, b.source.time)
	if err != nil {
		return file{}, err
	}
	system, arch, _ := strings.Cut(platform, "/")
	archive := newFile(fmt.Sprintf("%s_%s_%s_%s.tar.gz", b.service.Program(), b.service.Version, system, arch), packed)
	archive.OS = system
	archive.Arch = arch
	return archive, nil
}

// pack makes a gzipped tar archive of one program, which has no owner.
func pack(name string, program []byte, modified time.Time) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	header := &tar.Header{
		Name:    name,
		Mode:    0o755,
		Size:    int64(len(program)),
		ModTime: modified,
		Format:  tar.FormatUSTAR,
	}
	if err := archive.WriteHeader(header); err != nil {
		return nil, err
	}
	if _, err := archive.Write(program); err != nil {
		return nil, err
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	if err := zipped.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// extension has the connector write the zip that it also serves.
func (b builder) extension() (release, error) {
	program, err := b.binary(runtime.GOOS + "/" + runtime.GOARCH)
	if err != nil {
		return release{}, err
	}
	name := b.service.Name + "-extension"
	path := filepath.Join(b.dir, "xagent-"+name+"_"+b.service.Version+".zip")
	if out, err := exec.Command(program, "extension", "--out", path).CombinedOutput(); err != nil {
		return release{}, fmt.Errorf("write the extension: %w\n%s", err, out)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return release{}, err
	}
	r := b.release(name, name)
	r.Files = []file{newFile(filepath.Base(path), data)}
	return r, nil
}

func newFile(name string, data []byte) file {
	return file{Name: name, Size: len(data), SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), data: data}
}
