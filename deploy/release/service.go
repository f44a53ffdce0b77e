package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/deploy/internal/services"
)

func tagOf(s services.Service) string { return s.Folder() + "/v" + s.Version }

func catalogPath(s services.Service) string {
	if s.IsServer() {
		return s.Name
	}
	return "connector/" + s.Name
}

// chooseServices returns the service of a tag, or the named ones, or with neither all of them.
func chooseServices(names []string, tag string) ([]services.Service, error) {
	if tag != "" {
		parts := strings.Split(tag, "/")
		if len(parts) != 3 || parts[0] != "services" {
			return nil, fmt.Errorf("the tag %s is not of the form services/<name>/vX.Y.Z", tag)
		}
		names = []string{parts[1]}
	}
	fleet, err := services.Read()
	if err != nil {
		return nil, err
	}
	all := fleet.All()
	if len(names) == 0 {
		return all, nil
	}
	var chosen []services.Service
	for _, name := range names {
		i := slices.IndexFunc(all, func(s services.Service) bool { return name == s.Name || name == s.Alias })
		if i < 0 {
			return nil, fmt.Errorf("there is no service %s in %s", name, services.ListFile)
		}
		service := all[i]
		if tag != "" && tag != tagOf(service) {
			return nil, fmt.Errorf("the tag is %s, but %s/VERSION calls for %s", tag, service.Folder(), tagOf(service))
		}
		chosen = append(chosen, service)
	}
	return chosen, nil
}
