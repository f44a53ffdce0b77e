package main

import (
	"os"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/leaktest"
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		main()
		return
	}
	leaktest.Main(m)
}
