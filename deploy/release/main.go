// Command release builds the services' archives, and adds them to a download catalog.
// It runs in the repository's folder.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/xagent-fleet/xagent/deploy/internal/services"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64"

var platformName = regexp.MustCompile(`^(linux|darwin)/(amd64|arm64)$`)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(args []string, progress io.Writer) error {
	flags := flag.NewFlagSet("release", flag.ExitOnError)
	out := flags.String("out", "dist", "the catalog's folder")
	names := flags.String("service", "", "services to release, separated by commas (default all)")
	tag := flags.String("tag", "",
		"release the service of this tag, services/<name>/vX.Y.Z, and never change a version that the catalog has")
	platformList := flags.String("platforms", "", "default "+allPlatforms)
	if err := flags.Parse(args); err != nil {
		return err
	}
	platforms := list(*platformList)
	if len(platforms) == 0 {
		platforms = list(allPlatforms)
	}
	for _, p := range platforms {
		if !platformName.MatchString(p) {
			return fmt.Errorf("%s is not one of %s", p, allPlatforms)
		}
	}
	if *tag != "" && *names != "" {
		return errors.New("a tag names its service, so give only one of the two")
	}
	chosen, err := chooseServices(list(*names), *tag)
	if err != nil {
		return err
	}
	from, err := readSource(*tag)
	if err != nil {
		return err
	}
	c, err := openCatalog(*out, *tag != "")
	if err != nil {
		return err
	}
	for _, s := range chosen {
		if err := publish(c, s, from, platforms, progress); err != nil {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	return nil
}

func list(text string) []string {
	return strings.Fields(strings.ToLower(strings.ReplaceAll(text, ",", " ")))
}

func publish(c *catalog, s services.Service, from source, platforms []string, progress io.Writer) error {
	work, err := os.MkdirTemp("", "xagent-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	b := builder{service: s, source: from, dir: work}
	binaries := b.release(s.Name, catalogPath(s))
	for _, platform := range platforms {
		fmt.Fprintln(progress, s.Program(), s.Version, platform)
		archive, err := b.archive(platform)
		if err != nil {
			return err
		}
		binaries.Files = append(binaries.Files, archive)
	}
	releases := []release{binaries}
	if s.Extension {
		extension, err := b.extension()
		if err != nil {
			return err
		}
		releases = append(releases, extension)
	}
	for _, r := range releases {
		if err := c.add(r); err != nil {
			return err
		}
	}
	return nil
}
