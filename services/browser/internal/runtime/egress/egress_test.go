package egress

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/proxy"
)

func rules(t testing.TB, public bool, allow ...string) Rules {
	t.Helper()
	r, err := ParseRules(allow, public)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// These addresses are only judged, never dialled.
func TestOnlyPublicAddressesPassByDefault(t *testing.T) {
	r := rules(t, true)
	for want, list := range map[bool]string{
		true: "1.1.1.1 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 " +
			"169.254.169.254 100.100.100.200 168.63.129.16 198.18.0.1 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 ::ffff:127.0.0.1 " +
			"::ffff:10.0.0.1 ::7f00:1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1",
	} {
		for text := range strings.FieldsSeq(list) {
			if r.permits("shop.example", netip.MustParseAddr(text), 443) != want {
				t.Errorf("%s: want %t", text, want)
			}
		}
	}
}

func TestAllowHosts(t *testing.T) {
	r := rules(t, false, " Intranet:8080 ", "*.corp.example.", "10.1.0.0/16",
		"[fd00::1]:81", "https://wiki/", "192.168.0.9", "例子.test")
	for _, c := range []struct {
		host, addr string
		port       uint16
		want       bool
	}{
		{"INTRANET.", "10.0.0.1", 8080, true},
		{"intranet", "10.0.0.1", 80, false},
		{"intranet.evil.example", "10.0.0.1", 8080, false},
		{"a.b.corp.example", "10.0.0.1", 1, true},
		{"evilcorp.example", "10.0.0.1", 1, false},
		{"corp.example", "10.0.0.1", 1, false},
		{"x", "10.1.2.3", 22, true},
		{"x", "::ffff:10.1.2.3", 22, true},
		{"x", "10.2.0.1", 22, false},
		{"x", "fd00::1", 81, true},
		{"x", "fd00::1", 82, false},
		{"wiki", "10.0.0.1", 443, true},
		{"wiki", "10.0.0.1", 22, false},
		{"x", "192.168.0.9", 9, true},
		{"xn--fsqu00a.test", "10.0.0.1", 80, true},
		{"shop.example", "1.1.1.1", 443, false},
	} {
		if r.permits(c.host, netip.MustParseAddr(c.addr), c.port) != c.want {
			t.Errorf("wrong for %+v", c)
		}
	}
	for _, bad := range []string{"", "*", "a:0", "a:99999", "a b", "a/path", "10.0.0.0/33", "user@a"} {
		if _, err := ParseRules([]string{"fine", bad}, true); err == nil || !strings.Contains(err.Error(), "entry 2") {
			t.Errorf("%q gave %v", bad, err)
		}
	}
}

type resolverFunc func(host string) []netip.Addr

func (f resolverFunc) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	return f(host), nil
}

func TestOnlyThePermittedAddressesOfANameAreKept(t *testing.T) {
	public := netip.MustParseAddr("1.1.1.1")
	private := netip.MustParseAddr("10.0.0.1")
	got, err := permitted(t.Context(), rules(t, true),
		resolverFunc(func(string) []netip.Addr { return []netip.Addr{private, public} }), "mixed.test", 80)
	if err != nil || len(got) != 1 || got[0] != public {
		t.Errorf("got %v, %v", got, err)
	}
	never := resolverFunc(func(host string) []netip.Addr { t.Errorf("%s was looked up", host); return nil })
	_, err = permitted(t.Context(), rules(t, false, "intranet"), never, "other.test", 80)
	if !errors.Is(err, errRefused) {
		t.Errorf("got %v", err)
	}
}

func TestProxyDialsTheAddressThatItChecked(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go func() {
		if conn, err := server.Accept(); err == nil {
			_, _ = io.Copy(conn, conn)
			_ = conn.Close()
		}
	}()
	// The name rebinds after its first look-up, to a loopback address that is not allowed.
	var lookups atomic.Int32
	p, err := Listen(rules(t, false, server.Addr().String()), resolverFunc(func(string) []netip.Addr {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, byte(lookups.Add(1))})}
	}))
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	browser, _ := proxy.SOCKS5("tcp", p.Addr(), nil, nil)
	target := strings.Replace(server.Addr().String(), "127.0.0.1", "rebind.test", 1)
	conn, err := browser.Dial("tcp", target)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	echo := make([]byte, 2)
	_, _ = conn.Write([]byte("hi"))
	if _, err := io.ReadFull(conn, echo); err != nil || string(echo) != "hi" || lookups.Load() != 1 {
		t.Fatalf("got %q, %v after %d look-ups", echo, err, lookups.Load())
	}
	if _, err := browser.Dial("tcp", target); err == nil || p.Explain("http://"+target+"/x") != errRefused.Error() {
		t.Errorf("the rebound name gave %v", err)
	}
	p.SetRules(Rules{})
	if _, err := conn.Read(echo); err == nil {
		t.Error("a connection outlived its rule")
	}
}

func checkParsers(t *testing.T, data []byte) {
	host, _, err := readRequest(struct {
		io.Reader
		io.Writer
	}{bytes.NewReader(data), io.Discard})
	if err == nil && (host == "" || data[0] != 5) {
		t.Errorf("%x was taken for a request", data)
	}
	if e, err := parseEntry(string(data)); err == nil && (e.name != "") == e.prefix.IsValid() {
		t.Errorf("%q gave %+v", data, e)
	}
}

func TestParsersTakeAnyInput(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for _, valid := range []string{
		"\x05\x01\x00\x05\x01\x00\x03\x01a\x00\x50", "*.corp.example:80", "[fd00::1]:81", "10.0.0.0/8",
	} {
		for range 3000 {
			data := []byte(valid)
			data[random.Intn(len(data))] = byte(random.Intn(256))
			checkParsers(t, data[:random.Intn(len(data)+1)])
		}
	}
}

func FuzzParsers(f *testing.F) {
	f.Add([]byte("\x05\x01\x00\x05\x01\x00\x03\x01a\x00\x50"))
	f.Add([]byte("*.corp.example:80"))
	f.Fuzz(checkParsers)
}

// These addresses are only judged. The proxy does not listen, and has no resolver to ask.
func TestWhatTheRulesRefuseIsKnownWithoutALookUp(t *testing.T) {
	listed := &Proxy{rules: rules(t, false, "shop.example:443")}
	public := &Proxy{rules: rules(t, true)}
	for _, c := range []struct {
		proxy     *Proxy
		address   string
		forbidden bool
	}{
		{listed, "https://SHOP.example/cart", false},
		{listed, "http://shop.example", true},
		{listed, "https://other.example", true},
		{public, "https://other.example", false},
		{public, "http://10.0.0.1/", true},
		{public, "http://localhost:8080/", true},
	} {
		if got := c.proxy.Forbids(c.address); (got != "") != c.forbidden {
			t.Errorf("%s: %q", c.address, got)
		}
	}
}
