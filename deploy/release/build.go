package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const stampedPackage = "github.com/xagent-fleet/xagent/pkg/connector"

// builder makes one service's files, with dir as its scratch folder.
type builder struct {
	service
	source
	dir string
}

func (b builder) release(name, path string) release {
	r := release{Format: catalogFormat, Name: name, Version: b.version, Protocol: protocol.Version,
		GitRev: b.revision, BuildTime: b.time.Format(time.RFC3339), Go: runtime.Version(), path: path}
	if slices.Contains(b.tags, b.tag()) {
		r.GitTag = b.tag()
	}
	return r
}

// binary builds for a platform, once, and returns the file.
func (b builder) binary(platform string) (string, error) {
	path := filepath.Join(b.dir, platform, b.program())
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	r := b.release(b.name, "")
	ldflags := fmt.Sprintf("-s -w -X %[1]s.gitTag=%s -X %[1]s.gitRev=%[3]s -X %[1]s.buildTime=%[4]s", stampedPackage, r.GitTag, r.GitRev, r.BuildTime)
	cmd := exec.Command("go", "build", "-ldflags", ldflags, "-o", path, "./services/"+b.folder)
	system, arch, _ := strings.Cut(platform, "/")
	// These are set so that the builder's own settings cannot change the bytes.
	cmd.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false", "GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build for %s: %w\n%s", platform, err, out)
	}
	return path, nil
}

// archive packs the binary alone, with no owner and with the commit's time.
func (b builder) archive(platform string) (file, error) {
	path, err := b.binary(platform)
	if err != nil {
		return file{}, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return file{}, err
	}
	var out bytes.Buffer
	packed := gzip.NewWriter(&out)
	archive := tar.NewWriter(packed)
	if err = archive.WriteHeader(&tar.Header{Name: b.program(), Mode: 0o755, Size: int64(len(program)), ModTime: b.time, Format: tar.FormatUSTAR}); err == nil {
		_, err = archive.Write(program)
	}
	err = errors.Join(err, archive.Close(), packed.Close())
	system, arch, _ := strings.Cut(platform, "/")
	f := newFile(fmt.Sprintf("%s_%s_%s_%s.tar.gz", b.program(), b.version, system, arch), out.Bytes())
	f.OS, f.Arch = system, arch
	return f, err
}

// extension has the browser connector write the zip that it also serves.
func (b builder) extension() (file, error) {
	program, err := b.binary(runtime.GOOS + "/" + runtime.GOARCH)
	if err != nil {
		return file{}, err
	}
	path := filepath.Join(b.dir, "xagent-"+extensionName+"_"+b.version+".zip")
	if out, err := exec.Command(program, "extension", "--out", path).CombinedOutput(); err != nil {
		return file{}, fmt.Errorf("write the extension: %w\n%s", err, out)
	}
	data, err := os.ReadFile(path)
	return newFile(filepath.Base(path), data), err
}

func newFile(name string, data []byte) file {
	return file{Name: name, Size: len(data), SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), data: data}
}
