package egress

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"golang.org/x/net/netutil"
)

const (
	maxConnections = 512
	maxFailures    = 1000
	connectLimit   = 25 * time.Second
	// attemptLimit is for an address that is not a name's last, so that a dead one leaves time for the others.
	attemptLimit = 4 * time.Second
)

// Resolver finds the addresses of a name. A *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

var errRefused = errors.New("the address rules refuse it: it is a loopback, private or link-local address, or public ones are off, and it is not in allow_hosts")

// Proxy is the SOCKS5 proxy of one browser.
type Proxy struct {
	listener net.Listener
	resolver Resolver
	running  sync.WaitGroup

	mu    sync.Mutex
	rules Rules
	// epoch ends the connections that were made under the present rules.
	epoch    context.Context
	endEpoch context.CancelFunc
	failures map[string]string // by host:port
}

// Listen starts a proxy on a free loopback port.
func Listen(rules Rules, resolver Resolver) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: netutil.LimitListener(listener, maxConnections), resolver: resolver, rules: rules, failures: map[string]string{}}
	p.epoch, p.endEpoch = context.WithCancel(context.Background())
	p.running.Go(func() {
		for {
			conn, err := p.listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(100 * time.Millisecond) // out of file descriptors, for now
				continue
			}
			p.running.Go(func() { p.serve(conn) })
		}
	})
	return p, nil
}

// Addr is the proxy's host:port.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// SetRules changes the rules, and if they differ, cuts the open connections.
func (p *Proxy) SetRules(rules Rules) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !rules.Equal(p.rules) && p.epoch.Err() == nil {
		p.endEpoch()
		p.rules = rules
		p.epoch, p.endEpoch = context.WithCancel(context.Background())
	}
}

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.mu.Lock()
	p.endEpoch()
	p.mu.Unlock()
	p.running.Wait()
}

// Explain says why the last connection for a web address failed, or returns "".
func (p *Proxy) Explain(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[net.JoinHostPort(canonical(u.Hostname()), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))]
}

func (p *Proxy) record(host string, port uint16, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.failures) >= maxFailures {
		clear(p.failures)
	}
	key := net.JoinHostPort(canonical(host), strconv.Itoa(int(port)))
	if delete(p.failures, key); err != nil {
		p.failures[key] = secret.Reason(err)
	}
}

func (p *Proxy) serve(client net.Conn) {
	p.mu.Lock()
	rules, ctx := p.rules, p.epoch
	p.mu.Unlock()
	ctx, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(ctx, func() { _ = client.Close() })

	_ = client.SetReadDeadline(time.Now().Add(connectLimit))
	host, port, err := readRequest(client)
	if err != nil {
		return
	}
	_ = client.SetReadDeadline(time.Time{})
	server, err := p.connect(ctx, rules, host, port)
	p.record(host, port, err)
	const succeeded, notAllowed = 0, 2
	if err != nil {
		_, _ = client.Write([]byte{5, notAllowed, 0, 1, 0, 0, 0, 0, 0, 0})
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_, _ = client.Write([]byte{5, succeeded, 0, 1, 0, 0, 0, 0, 0, 0})
	p.running.Go(func() {
		_, _ = io.Copy(server, client)
		end()
	})
	_, _ = io.Copy(client, server)
}

func (p *Proxy) connect(ctx context.Context, rules Rules, host string, port uint16) (conn net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	addrs, err := permitted(ctx, rules, p.resolver, host, port)
	for i, addr := range addrs {
		var dialer net.Dialer
		if i < len(addrs)-1 {
			dialer.Timeout = attemptLimit
		}
		if conn, err = dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(addr.Unmap(), port).String()); err == nil {
			break
		}
	}
	return conn, err
}

// permitted resolves a host, and returns those of its addresses that may be dialled, or an error.
func permitted(ctx context.Context, rules Rules, resolver Resolver, host string, port uint16) (addrs []netip.Addr, err error) {
	name := canonical(host)
	switch literal, notLiteral := netip.ParseAddr(strings.Trim(host, "[]")); {
	case notLiteral == nil:
		addrs = []netip.Addr{literal}
	case name == "localhost" || strings.HasSuffix(name, ".localhost"): // as in any browser
		addrs = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	case rules.mayResolve(host, port):
		if addrs, err = resolver.LookupNetIP(ctx, "ip", host); err != nil {
			return nil, err
		}
	}
	if addrs = slices.DeleteFunc(slices.Clone(addrs), func(a netip.Addr) bool { return !rules.permits(host, a, port) }); len(addrs) == 0 {
		return nil, errRefused
	}
	return addrs, nil
}

var errNotSOCKS = errors.New("not a SOCKS5 connect request")

// readRequest takes a SOCKS5 greeting and its CONNECT request (RFC 1928).
func readRequest(conn io.ReadWriter) (host string, port uint16, err error) {
	take := func(n byte) []byte {
		b := make([]byte, n)
		if err == nil {
			_, err = io.ReadFull(conn, b)
		}
		return b
	}
	greeting := take(2)
	if greeting[0] != 5 || !slices.Contains(take(greeting[1]), 0) || err != nil {
		return "", 0, errNotSOCKS
	}
	_, err = conn.Write([]byte{5, 0})
	const connect, ipv4, name, ipv6 = 1, 1, 3, 4
	switch head := take(4); {
	case head[0] != 5 || head[1] != connect:
	case head[3] == ipv4:
		host = netip.AddrFrom4([4]byte(take(4))).String()
	case head[3] == ipv6:
		host = netip.AddrFrom16([16]byte(take(16))).String()
	case head[3] == name:
		host = string(take(take(1)[0]))
	}
	if host == "" {
		return "", 0, errNotSOCKS
	}
	port = binary.BigEndian.Uint16(take(2))
	return host, port, err
}
