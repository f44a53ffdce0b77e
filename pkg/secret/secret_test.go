package secret

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestAValueNeverPrints(t *testing.T) {
	holder := struct{ Key Value }{"marked"}
	encoded, _ := json.Marshal(holder)
	text := fmt.Sprintf("%s %q %x %[2]v %+[3]v %#[3]v %[4]s", holder.Key, holder.Key, holder, encoded)
	if strings.Contains(text, "marked") ||
		strings.Contains(text, fmt.Sprintf("%x", "marked")) || strings.Count(text, mask) != 7 {
		t.Fatal(text)
	}
	if !holder.Key.Equal("marked") || holder.Key.Equal("marked ") {
		t.Fatal("Equal is wrong")
	}
}

func TestFromEnv(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	t.Setenv("TEST_KEY_FILE", path)
	_, err := FromEnv("TEST_KEY")
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "TEST_KEY_FILE") {
		t.Errorf("a missing file: %v", err)
	}
	for content, want := range map[string]Value{
		"ab":                             "ab",
		"\ufeff ab\r\n":                  "ab",
		"\xff\xfea\x00b\x00\r\x00\n\x00": "ab",
		"\xfe\xff\x00a\x00b":             "ab",
		" \n":                            "",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := FromEnv("TEST_KEY"); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", content, got.Reveal(), err)
		}
	}
	t.Setenv("TEST_KEY", " direct ")
	if got, err := FromEnv("TEST_KEY"); got != "direct" {
		t.Errorf("got %q, %v", got.Reveal(), err)
	}
}

func TestSealedDataOpensOnlyAsItWasSealed(t *testing.T) {
	if _, err := NewSealer("short"); err == nil {
		t.Error("a short key was taken")
	}
	s, _ := NewSealer(Generate())
	other, _ := NewSealer(Generate())
	sealed := s.Seal([]byte("marked"), "row")
	data, err := s.Open(sealed, "row")
	if string(data) != "marked" || bytes.Contains(sealed, data) || bytes.Equal(sealed, s.Seal(data, "row")) {
		t.Fatalf("got %q, %v", data, err)
	}
	refused := func(_ []byte, err error) bool { return errors.Is(err, ErrWrongKey) }
	if !refused(other.Open(sealed, "row")) || !refused(s.Open(sealed, "another row")) {
		t.Error("it opened under another key or label")
	}
	for i := range sealed {
		altered := bytes.Clone(sealed)
		altered[i] ^= 1
		if !refused(s.Open(altered, "row")) || !refused(s.Open(sealed[:i], "row")) {
			t.Fatalf("it opened with byte %d altered or cut", i)
		}
	}
}

func TestStartsThatRaceAgreeOnOnePrivateKeyFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	if err := errors.Join(os.Mkdir(dir, 0o755), PrivateDir(dir)); err != nil {
		t.Fatal(err)
	}
	path, keys := filepath.Join(dir, "secret.key"), make([]Value, 8)
	var starts sync.WaitGroup
	for i := range keys {
		starts.Go(func() { keys[i], _ = KeyFile(path) })
	}
	starts.Wait()
	for _, key := range keys {
		if key != keys[0] || len(key) < 32 {
			t.Fatal("the keys differ, or are short")
		}
	}
	file, _ := os.Stat(path)
	folder, _ := os.Stat(dir)
	entries, _ := os.ReadDir(dir)
	if len(entries) != 1 || file.Mode().Perm() != 0o600 || folder.Mode().Perm() != 0o700 {
		t.Fatalf("got %v, %v, %v", entries, file.Mode(), folder.Mode())
	}
}

func TestReasonDropsTheAddress(t *testing.T) {
	for want, cause := range map[string]error{
		"the host name was not found":         &net.DNSError{Name: "marked", IsNotFound: true},
		"the host name could not be resolved": &net.DNSError{Name: "marked", Server: "marked"},
		"connection refused":                  os.NewSyscallError("connect", syscall.ECONNREFUSED),
		"timed out":                           context.DeadlineExceeded,
		"the connection was closed":           io.ErrUnexpectedEOF,
		"the address is not valid":            &net.AddrError{Addr: "marked"},
		"the TLS certificate is for another host name": x509.HostnameError{
			Host:        "marked",
			Certificate: &x509.Certificate{},
		},
		"the URL is not valid": &url.Error{
			Op:  "parse",
			URL: "marked",
			Err: errors.New("marked"),
		},
		"its own text": &fs.PathError{Path: "marked", Err: errors.New("its own text")},
	} {
		err := fmt.Errorf("marked: %w", &url.Error{
			Op:  "Get",
			URL: "http://marked",
			Err: &net.OpError{Addr: &net.UnixAddr{Name: "marked"}, Err: cause},
		})
		if got := Reason(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
