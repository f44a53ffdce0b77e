package tests

import (
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
