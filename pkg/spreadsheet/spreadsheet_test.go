package spreadsheet

import "testing"

func TestNeedsApostrophe(t *testing.T) {
	for cell, want := range map[string]bool{
		"=1+1": true, "+1": true, "-1": true, "@x": true, "＝1": true, " =1": true,
		"\n=1": true, "\ufeff\u3000@x": true, "\tx": true, "\rx": true,
		"": false, " ": false, "a=1": false, "1-2": false, "'=1": false, "\xff=": false,
	} {
		if NeedsApostrophe([]byte(cell)) != want {
			t.Errorf("%q: want %v", cell, want)
		}
	}
}
