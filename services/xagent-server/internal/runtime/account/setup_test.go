package account

import "testing"

func TestTheNewestSetupLinksWorkUntilOneIsUsed(t *testing.T) {
	r := newRig(t)
	var links []string
	for range maxSetupLinks + 1 {
		link, err := r.Bootstrap(t.Context(), "")
		must(t, err)
		links = append(links, link.Reveal())
	}
	wantCode(t, r.CheckSetupToken(t.Context(), links[0]), "user.bad_setup_link")

	login, err := r.Setup(t.Context(), links[1], "ann", password)
	must(t, err)
	must(t, r.authenticate(login))
	wantCode(t, r.CheckSetupToken(t.Context(), links[2]), "user.bad_setup_link")

	// A replica that is starting may have seen no admin a moment ago.
	late, err := r.addSetupLink(t.Context())
	must(t, err)
	if late != "" {
		t.Error("a server that has an admin made a setup link")
	}
}
