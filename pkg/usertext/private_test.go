package usertext

import "testing"

func TestOnlyLinesThatStartWithTheMarkArePrivate(t *testing.T) {
	text := "Approve?\n" + PrivateMark + "id: 1\na " + PrivateMark + "b\n" + PrivateMark + "last"
	if got := WithoutPrivateLines(text); got != "Approve?\na "+PrivateMark+"b\n" {
		t.Errorf("got %q", got)
	}
}
