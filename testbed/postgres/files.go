package postgres

import "testing"

// WriteFile puts a private file into the server's data folder, such as a key or pg_hba.conf, and returns its path.
func (s *Server) WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	if err := s.daemon.WriteFile("data/"+name, []byte(content)); err != nil {
		t.Fatal(err)
	}
	return s.daemon.Path("data/" + name)
}
