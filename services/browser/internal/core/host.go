package core

import (
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

var (
	defaultPorts = map[string]uint16{"http": 80, "https": 443}
	plainName    = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	// A browser reads a name that ends in a number, such as 0x7f.1, as an IP address.
	endsInNumber = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)
	// browserNames maps letters as a browser does, which also takes underscores.
	browserNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false))
)

// HostAndPort returns where a browser would connect for a web address, with the host in its one usual spelling.
// It is not plain if the address has no host, or spells it in a way that a browser might read otherwise.
func HostAndPort(address string) (host string, port uint16, plain bool) {
	scheme, _, _ := strings.Cut(strings.TrimPrefix(address, "blob:"), "://")
	port, isWeb := defaultPorts[scheme]
	u, err := url.Parse("//" + Site(address))
	if !isWeb || err != nil {
		return "", 0, false
	}
	if u.Port() != "" {
		given, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil {
			return "", 0, false
		}
		port = uint16(given)
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		return addr.Unmap().String(), port, true
	}
	host, err = browserNames.ToASCII(u.Hostname())
	host = strings.TrimSuffix(host, ".")
	if err != nil || !plainName.MatchString(host) || endsInNumber.MatchString(host) {
		return "", 0, false
	}
	return host, port, true
}
