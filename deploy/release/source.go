package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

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
	s := source{revision: git("rev-parse", "HEAD")}
	if git("status", "--porcelain") == "" {
		s.tags = strings.Fields(git("tag", "--points-at", "HEAD"))
	} else {
		s.revision += "-dirty"
	}
	if tag != "" && !slices.Contains(s.tags, tag) {
		return source{}, fmt.Errorf("the work tree is not a clean checkout of the tag %s", tag)
	}
	epoch := cmp.Or(os.Getenv("SOURCE_DATE_EPOCH"), git("log", "-1", "--format=%ct"), "0")
	seconds, err := strconv.ParseInt(epoch, 10, 64)
	if err != nil {
		return source{}, errors.New("SOURCE_DATE_EPOCH must be a number of seconds")
	}
	s.time = time.Unix(seconds, 0).UTC()
	return s, nil
}
