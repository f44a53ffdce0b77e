package driver

import (
	"crypto/tls"
	"testing"
)

type testMemory struct{ known Acquaintance }

func (m *testMemory) Recall() Acquaintance              { return m.known }
func (m *testMemory) Update(change func(*Acquaintance)) { change(&m.known) }

func TestOnlyTheFirstKeyGetsThePassword(t *testing.T) {
	target := Target{TLS: &tls.Config{}, Memory: &testMemory{}}
	// visit reports whether a server with the key could have had the password. It then accepts the login.
	visit := func(key string) bool {
		h := target.NewHandshake()
		h.key = key
		defer h.Accepted(key != "")
		return h.CheckKey() == nil
	}
	if !visit("first") || visit("other") || visit("other") || visit("") || !visit("first") {
		t.Error("a key other than the first was trusted, or the first was not")
	}
	target.Trusted = true
	visit("renewed")
	target.Trusted = false
	if !visit("renewed") || visit("first") {
		t.Error("a trusted connection did not replace the key")
	}
	target.Memory = &testMemory{}
	if visit("") || visit("late") || visit("late") {
		t.Error("a server that had no TLS at first was trusted")
	}
}
