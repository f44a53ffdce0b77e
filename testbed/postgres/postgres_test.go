package postgres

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
	s.Exec(t, name, "SELECT 1 / count(*) FROM t")
	s.Stop()
	if s.exec(t.Context(), name, "SELECT 1") == nil {
		t.Error("the server still answers")
	}
	if _, err := os.Stat(s.daemon.Dir); !os.IsNotExist(err) {
		t.Errorf("the folder remains: %v", err)
	}
}
