package mariadb

import (
	"os"
	"testing"
)

func TestCommitsSurviveRestartAndStopLeavesNothing(t *testing.T) {
	s, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	defer s.Stop()
	name := s.NewDatabase(t)
	s.Exec(t, name, "CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (1)")
	if err := s.Restart(); err != nil {
		t.Fatal(err)
	}
	if s.exec(t.Context(), name, "INSERT INTO t VALUES (1)") == nil {
		t.Error("the committed row is gone")
	}
	s.Exec(t, name, "INSERT INTO t VALUES (2)")
	s.Stop()
	if s.exec(t.Context(), name, "SELECT 1") == nil {
		t.Error("the server still answers")
	}
	if _, err := os.Stat(s.daemon.Dir); !os.IsNotExist(err) {
		t.Errorf("the folder remains: %v", err)
	}
}
