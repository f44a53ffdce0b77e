package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	serverName    = "server"
	extensionName = "browser-extension"
)

var versionNumber = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`)

// service is a folder of services/ that has a VERSION file.
type service struct{ folder, name, version string }

func (s service) tag() string { return "services/" + s.folder + "/v" + s.version }

func (s service) program() string {
	if s.name == serverName {
		return "xagent-server"
	}
	return "xagent-" + s.name + "-connector"
}

func (s service) catalogPath() string {
	if s.name == serverName {
		return serverName
	}
	return "connector/" + s.name
}

func allServices() ([]service, error) {
	files, _ := filepath.Glob("services/*/VERSION") // the pattern is valid
	if len(files) == 0 {
		return nil, errors.New("there is no services/*/VERSION here: run this in the repository's folder")
	}
	var all []service
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		folder := filepath.Base(filepath.Dir(file))
		s := service{folder, strings.TrimPrefix(folder, "xagent-"), strings.TrimSpace(string(text))}
		if !versionNumber.MatchString(s.version) {
			return nil, fmt.Errorf("%s must hold a version such as 1.2.3 or 1.2.3-rc.1, not %q", file, s.version)
		}
		all = append(all, s)
	}
	return all, nil
}

// chooseServices returns the service of a tag, or the named ones, or with neither all of them.
func chooseServices(names []string, tag string) ([]service, error) {
	all, err := allServices()
	if parts := strings.Split(tag, "/"); len(parts) == 3 && parts[0] == "services" {
		names = parts[1:2]
	} else if tag != "" {
		return nil, fmt.Errorf("the tag %s is not of the form services/<name>/vX.Y.Z", tag)
	}
	if err != nil || len(names) == 0 {
		return all, err
	}
	var chosen []service
	for _, name := range names {
		i := slices.IndexFunc(all, func(s service) bool { return name == s.name || name == s.folder })
		if i < 0 {
			return nil, fmt.Errorf("there is no service %s in services/", name)
		}
		if tag != "" && tag != all[i].tag() {
			return nil, fmt.Errorf("the tag is %s, but services/%s/VERSION calls for %s", tag, all[i].folder, all[i].tag())
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// source is what a build records of where it came from. Nothing in it depends on the clock or the machine.
type source struct {
	revision string
	tags     []string
	time     time.Time
}

// git returns "" on any failure, since a source archive has no history.
func git(args ...string) string {
	out, err := exec.Command("git", args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

func readSource(tag string) (source, error) {
	s := source{revision: git("rev-parse", "HEAD"), tags: strings.Fields(git("tag", "--points-at", "HEAD"))}
	if git("status", "--porcelain") != "" {
		s.revision, s.tags = s.revision+"-dirty", nil
	}
	if tag != "" && !slices.Contains(s.tags, tag) {
		return s, fmt.Errorf("the work tree is not a clean checkout of the tag %s", tag)
	}
	seconds, err := strconv.ParseInt(cmp.Or(os.Getenv("SOURCE_DATE_EPOCH"), git("log", "-1", "--format=%ct"), "0"), 10, 64)
	if err != nil {
		return s, errors.New("SOURCE_DATE_EPOCH must be a number of seconds")
	}
	s.time = time.Unix(seconds, 0).UTC()
	return s, nil
}
