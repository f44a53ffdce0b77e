package tools

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

// deed is what a plan does, as policy knows it: each verb on each site. Without a site it cannot be told.
type deed struct {
	verbs []string
	sites []site
}

// site has a name, which is its host and any unusual port.
type site struct{ name, host string }

func does(verb string, addresses ...string) deed {
	d := deed{verbs: []string{verb}}
	for _, address := range addresses {
		host, port, plain := core.HostAndPort(address)
		if !plain {
			return deed{}
		}
		s := site{name: host, host: host}
		if port != 80 && port != 443 {
			s.name = net.JoinHostPort(host, strconv.Itoa(int(port)))
		}
		if !slices.Contains(d.sites, s) {
			d.sites = append(d.sites, s)
		}
	}
	return d
}

// doesToTab also tells a blank tab. What is done inside a blank page is not told, since any site may have written it.
func doesToTab(verb string, tab driver.Tab) deed {
	if blank(tab) {
		return deed{verbs: []string{verb}, sites: []site{{name: core.BlankPage, host: core.BlankPage}}}
	}
	return does(verb, tab.URL)
}

// describe gives a description the deed's operations, such as "click shop.example", and makes them its scope.
func (d deed) describe(into *protocol.Description) {
	if len(d.sites) == 0 {
		return
	}
	var names []string
	into.Aliases = map[string][]string{}
	for _, s := range d.sites {
		names = append(names, s.name)
		for _, verb := range d.verbs {
			operation := verb + " " + s.name
			into.Operations = append(into.Operations, operation)
			if s.name != s.host { // a rule that denies a host denies all of its ports
				into.Aliases[operation] = []string{verb + " " + s.host}
			}
		}
	}
	into.Scope = &protocol.Scope{
		Key:  strings.Join(into.Operations, "\n"),
		Text: core.Texts.English("tool.scope", strings.Join(names, ", ")),
	}
}
