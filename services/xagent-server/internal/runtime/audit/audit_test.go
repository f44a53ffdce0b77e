package audit

import "testing"

func TestWhichAuditCellsGetAnApostrophe(t *testing.T) {
	for cell, want := range map[string]bool{"=1": true, "\nx": true, " \tx": true, " \rx": true, "a\nx": false, "": false} {
		if needsApostrophe(cell) != want {
			t.Errorf("%q: want %v", cell, want)
		}
	}
}
