// Package leaktest fails a package's tests if they leave a goroutine running.
// Every package with tests calls it:
//
//	func TestMain(m *testing.M) { leaktest.Main(m) }
package leaktest

import (
	"fmt"
	"os"
	"testing"

	"go.uber.org/goleak"
)

// Main runs the tests, calls each cleanup, and exits. A cleanup stops something that the tests share.
// Under the race detector, as in make test-race, a goroutine that is still running after that is a failure.
func Main(m *testing.M, cleanups ...func()) {
	os.Exit(run(m, cleanups))
}

// MainExcept is Main for tests that use a library with a goroutine which nothing can stop.
// It overlooks the goroutines that wait in the named function, such as "example.com/cache.(*Cache).sweep".
func MainExcept(m *testing.M, function string, cleanups ...func()) {
	os.Exit(run(m, cleanups, goleak.IgnoreTopFunction(function)))
}

func run(m *testing.M, cleanups []func(), options ...goleak.Option) (exitCode int) {
	code := m.Run()
	for _, cleanup := range cleanups {
		cleanup()
	}
	// A test that failed may have had no chance to stop what it started.
	if code != 0 || !raceBuild {
		return code
	}
	if err := goleak.Find(options...); err != nil {
		fmt.Fprintln(os.Stderr, "leaktest:", err)
		return 1
	}
	return 0
}
