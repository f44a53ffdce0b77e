package leaktest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// caseVariable makes this binary stand for another package's tests, which start one goroutine.
const caseVariable = "LEAKTEST_CASE"

func TestMain(m *testing.M) {
	stop := make(chan struct{})
	switch os.Getenv(caseVariable) {
	case "leak":
		go waitFor(stop)
		Main(m)
	case "cleanup":
		go waitFor(stop)
		Main(m, func() { close(stop) })
	case "excepted":
		go waitFor(stop)
		MainExcept(m, "github.com/xagent-fleet/xagent/pkg/leaktest.waitFor")
	default:
		Main(m)
	}
}

func waitFor(stop <-chan struct{}) { <-stop }

func runCase(t *testing.T, name string) (output string, err error) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$")
	cmd.Env = append(os.Environ(), caseVariable+"="+name)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestALeakFailsARaceBuildAndIsNamed(t *testing.T) {
	output, err := runCase(t, "leak")
	failed := err != nil
	named := strings.Contains(output, "leaktest.waitFor")
	if failed != raceBuild || named != raceBuild {
		t.Errorf("in a race build: %t; got %v and:\n%s", raceBuild, err, output)
	}
}

func TestWhatIsStoppedOrExceptedIsNoLeak(t *testing.T) {
	for _, name := range []string{"cleanup", "excepted"} {
		if output, err := runCase(t, name); err != nil {
			t.Errorf("%s: got %v and:\n%s", name, err, output)
		}
	}
}
