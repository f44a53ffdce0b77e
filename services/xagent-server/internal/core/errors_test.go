package core

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestAnErrorIsTranslatedWithTheErrorInItsBlank(t *testing.T) {
	inner := NewError(Invalid, "user.name_taken", "ann")
	err := fmt.Errorf("start: %w", NewError(Conflict, "user.bad_admin_password", inner))
	if KindOf(err) != Conflict || !HasCode(err, "user.bad_admin_password") || HasCode(err, "user.name_taken") {
		t.Errorf("%v has the wrong kind or code", err)
	}
	for language, want := range map[string]string{
		English: "XAGENT_ADMIN_PASSWORD: the user name ann is taken",
		Chinese: "XAGENT_ADMIN_PASSWORD：用户名 ann 已被占用",
	} {
		if got := Shown(err).In(language); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnInnerCauseIsNeverShown(t *testing.T) {
	for want, err := range map[string]error{
		"the upload broke off":                      WrapError(io.ErrClosedPipe, Invalid, "file.upload_broke_off"),
		"the server failed; its log has the reason": io.ErrClosedPipe,
	} {
		shown := Shown(err)
		if shown.Error() != want || !errors.Is(shown, io.ErrClosedPipe) {
			t.Errorf("got %q with the cause %v, want %q", shown, shown.Cause, want)
		}
	}
}
