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
	code := m.Run()
	for _, cleanup := range cleanups {
		cleanup()
	}
	// A test that failed may have had no chance to stop what it started.
	if code != 0 || !raceBuild {
		os.Exit(code)
	}
	if err := goleak.Find(); err != nil {
		fmt.Fprintln(os.Stderr, "leaktest:", err)
		os.Exit(1)
	}
	os.Exit(0)
}
