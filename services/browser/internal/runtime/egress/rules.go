// Package egress decides where a headless browser may connect, and enforces that as its only
// way out: a proxy that resolves each name once and dials the very address that it has checked.
package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// Rules is the address policy. The zero value allows nothing.
type Rules struct {
	public  bool
	allowed []entry
}

// entry has either a name, which may start with "*.", or a prefix. Port 0 means any.
type entry struct {
	name   string
	prefix netip.Prefix
	port   uint16
}

// ParseRules allows the listed hosts, and with public, all public addresses too.
func ParseRules(allowHosts []string, public bool) (Rules, error) {
	r := Rules{public: public}
	for i, text := range allowHosts {
		e, err := parseEntry(text)
		if err != nil {
			return Rules{}, fmt.Errorf("allow_hosts, entry %d: %w", i+1, err)
		}
		r.allowed = append(r.allowed, e)
	}
	return r, nil
}

// Equal reports whether two sets of rules were read from the same settings.
func (r Rules) Equal(other Rules) bool {
	return r.public == other.public && slices.Equal(r.allowed, other.allowed)
}

var (
	namePattern = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	errEntry    = errors.New("give a name, *.name, an IP address or a CIDR range; all but a range may have a :port")
)

func parseEntry(text string) (entry, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return entry{prefix: prefix.Masked()}, nil
	}
	var e entry
	// A pasted address means its own port, and not all of them.
	for scheme, port := range map[string]uint16{"http://": 80, "https://": 443} {
		if rest, ok := strings.CutPrefix(text, scheme); ok {
			text = strings.TrimSuffix(rest, "/")
			e.port = port
		}
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || n == 0 {
			return e, errors.New("the port must be from 1 to 65535")
		}
		text = host
		e.port = uint16(n)
	}
	if addr, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		addr = addr.Unmap().WithZone("")
		e.prefix = netip.PrefixFrom(addr, addr.BitLen())
		return e, nil
	}
	name, wild := strings.CutPrefix(strings.TrimSuffix(text, "."), "*.")
	name, err := idna.Punycode.ToASCII(name)
	if err != nil || !namePattern.MatchString(name) {
		return e, errEntry
	}
	e.name = name
	if wild {
		e.name = "*." + name
	}
	return e, nil
}

func canonical(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func (e entry) allowsPort(port uint16) bool { return e.port == 0 || e.port == port }

// names reports whether the entry allows a host by its name.
func (e entry) names(host string, port uint16) bool {
	if e.name == "" || !e.allowsPort(port) {
		return false
	}
	suffix, wild := strings.CutPrefix(e.name, "*")
	return e.name == host || (wild && strings.HasSuffix(host, suffix))
}

// permits reports whether a connection to host, which has resolved to addr, may be made.
func (r Rules) permits(host string, addr netip.Addr, port uint16) bool {
	host = canonical(host)
	addr = addr.Unmap().WithZone("")
	return (r.public && isPublic(addr)) || slices.ContainsFunc(r.allowed, func(e entry) bool {
		return e.names(host, port) || (e.prefix.Contains(addr) && e.allowsPort(port))
	})
}

// mayResolve is false if no address of host could be permitted. A look-up would then only leak the name.
func (r Rules) mayResolve(host string, port uint16) bool {
	return r.public || slices.ContainsFunc(r.allowed, func(e entry) bool {
		return e.names(canonical(host), port) || (e.name == "" && e.allowsPort(port))
	})
}

func prefixes(list string) (all []netip.Prefix) {
	for text := range strings.FieldsSeq(list) {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

var (
	// special has the ranges that are not public, beside those that netip knows: shared, reserved and
	// documentation ranges, tunnels that hide an IPv4 address, and the one public address of a cloud's metadata.
	special = prefixes(`
		0.0.0.0/8 100.64.0.0/10 168.63.129.16/32 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15
		198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
		2001::/23 2001:db8::/32 2002::/16 3fff::/20`)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

func isPublic(addr netip.Addr) bool {
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && (addr.Is4() || globalIPv6.Contains(addr)) &&
		!slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(addr) })
}
