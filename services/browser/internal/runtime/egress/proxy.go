package egress

import (
	"cmp"
	"context"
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
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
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

var errRefused = core.Texts.Error("address.refused")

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
	p := &Proxy{
		listener: netutil.LimitListener(listener, maxConnections),
		resolver: resolver,
		rules:    rules,
		failures: map[string]string{},
	}
	p.epoch, p.endEpoch = context.WithCancel(context.Background())
	p.running.Go(p.accept)
	return p, nil
}

func (p *Proxy) accept() {
	for {
		conn, err := p.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // the process may be out of file descriptors
			continue
		}
		p.running.Go(func() { p.serve(conn) })
	}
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

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Explain says why the last connection for a web address failed, or returns "".
func (p *Proxy) Explain(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	port := cmp.Or(u.Port(), defaultPorts[u.Scheme])
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[net.JoinHostPort(canonical(u.Hostname()), port)]
}

// Forbids says why the rules refuse a web address, or returns "". It looks no name up, because a look-up
// already tells the name to others. So it passes a name that may resolve to a permitted address.
func (p *Proxy) Forbids(address string) string {
	host, port, plain := core.HostAndPort(address)
	if !plain {
		return ""
	}
	p.mu.Lock()
	rules := p.rules
	p.mu.Unlock()
	addrs, known := knownAddresses(host)
	mayPass := rules.mayResolve(host, port)
	if known {
		mayPass = slices.ContainsFunc(addrs, func(addr netip.Addr) bool { return rules.permits(host, addr, port) })
	}
	if mayPass {
		return ""
	}
	return secret.Reason(errRefused)
}

func (p *Proxy) record(host string, port uint16, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.failures) >= maxFailures {
		clear(p.failures)
	}
	key := net.JoinHostPort(canonical(host), strconv.Itoa(int(port)))
	delete(p.failures, key)
	if err != nil {
		p.failures[key] = secret.Reason(err)
	}
}

func (p *Proxy) serve(client net.Conn) {
	p.mu.Lock()
	rules := p.rules
	ctx := p.epoch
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
	if err != nil {
		reply(client, replyNotAllowed)
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	reply(client, replySucceeded)
	p.running.Go(func() {
		_, _ = io.Copy(server, client)
		end()
	})
	_, _ = io.Copy(client, server)
}

// connect tries a host's permitted addresses in order. Its error is that of the last one.
func (p *Proxy) connect(ctx context.Context, rules Rules, host string, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	addrs, err := permitted(ctx, rules, p.resolver, host, port)
	if err != nil {
		return nil, err
	}
	dial := func(addr netip.Addr, limit time.Duration) (net.Conn, error) {
		dialer := net.Dialer{Timeout: limit}
		return dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(addr.Unmap(), port).String())
	}
	last := len(addrs) - 1
	for _, addr := range addrs[:last] {
		if conn, err := dial(addr, attemptLimit); err == nil {
			return conn, nil
		}
	}
	return dial(addrs[last], connectLimit)
}

// permitted resolves a host, and returns those of its addresses that may be dialled, or an error.
func permitted(ctx context.Context, rules Rules, resolver Resolver, host string, port uint16) ([]netip.Addr, error) {
	found, err := resolve(ctx, rules, resolver, host, port)
	if err != nil {
		return nil, err
	}
	var addrs []netip.Addr
	for _, addr := range found {
		if rules.permits(host, addr, port) {
			addrs = append(addrs, addr)
		}
	}
	if len(addrs) == 0 {
		return nil, errRefused
	}
	return addrs, nil
}

// knownAddresses returns the addresses of a host that needs no look-up.
func knownAddresses(host string) (addrs []netip.Addr, known bool) {
	if literal, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return []netip.Addr{literal}, true
	}
	if name := canonical(host); name == "localhost" || strings.HasSuffix(name, ".localhost") { // as in any browser
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, true
	}
	return nil, false
}

func resolve(ctx context.Context, rules Rules, resolver Resolver, host string, port uint16) ([]netip.Addr, error) {
	if addrs, known := knownAddresses(host); known {
		return addrs, nil
	}
	if !rules.mayResolve(host, port) {
		return nil, errRefused
	}
	return resolver.LookupNetIP(ctx, "ip", host)
}
