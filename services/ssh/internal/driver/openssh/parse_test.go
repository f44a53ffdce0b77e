package openssh

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

func stat(pid int, name, state string, parent, group, session, born int) string {
	return fmt.Sprintf("%d (%s) %s %d %d %d 0 -1 %s%d 0 0\n",
		pid, name, state, parent, group, session, strings.Repeat("0 ", 13), born)
}

func TestFamily(t *testing.T) {
	f := family{leader: 10}
	check := func(table string, want ...int) {
		t.Helper()
		got := outside(f.update(parseProcesses(table)), 0)
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	check(stat(5, "grandchild", "S", 12, 5, 5, 1)+stat(9, "sshd", "S", 1, 9, 9, 1)+
		stat(10, "a) S 1 (b", "S", 9, 10, 10, 1)+stat(11, "orphan", "R", 1, 11, 10, 1)+
		stat(12, "setsid", "S", 10, 12, 12, 1)+stat(13, "dead", "Z", 10, 10, 10, 1)+
		stat(14, "\n9 () S 10\n", "S", 9, 14, 14, 1), 5, 10, 11, 12)
	// The leader is gone, 12 lives on, and 5 is now another process.
	check(stat(5, "other", "S", 1, 5, 5, 2)+stat(12, "setsid", "S", 1, 12, 12, 1), 12)
	check("ps  10 9 10 0 Ss\nps 21 10 21 0 R+\nps 22 9 22 0 S\nps 23 10 10 0 Z\n", 10, 21)
}

func checkStream(t *testing.T, before, after string, step uint8) {
	t.Helper()
	var out bytes.Buffer
	m := newMarker(&out)
	before = strings.ReplaceAll(before, "@", string(m.tag)+"x")
	for piece := range slices.Chunk([]byte(before+string(m.tag)+"4711\r\n"+after), int(step)+1) {
		_, _ = m.Write(piece)
	}
	if m.pid != 4711 || out.String() != before+after {
		t.Fatalf("%q and %q in steps of %d gave %d and %q", before, after, step+1, m.pid, out.String())
	}
	for _, p := range parseProcesses(before + after) {
		if p.pid < 2 {
			t.Fatalf("%q gave %+v", before+after, p)
		}
	}
	if got, ok := ParseFingerprint(after); ok && len(got) != 50 {
		t.Fatalf("%q gave %q", after, got)
	}
}

func TestStreamProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts := []string{"x", "xagent-", "@", "\n", "1 ", "-1 ", "(", ")", "ps ", "S ", "SHA256:"}
	text := func() string {
		var b strings.Builder
		for range random.IntN(12) {
			b.WriteString(parts[random.IntN(len(parts))])
		}
		return b.String()
	}
	for range 5000 {
		checkStream(t, text(), text(), uint8(random.IntN(40)))
	}
}

func FuzzStream(f *testing.F) {
	f.Add("motd\n@", stat(10, "sh", "S", 9, 10, 10, 1), uint8(3))
	f.Fuzz(checkStream)
}

func TestFingerprintForms(t *testing.T) {
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, 32)).Public())
	if err != nil {
		t.Fatal(err)
	}
	want, line := ssh.FingerprintSHA256(key), string(ssh.MarshalAuthorizedKey(key))
	for _, text := range []string{
		want, want + "=", "sha256:" + want[7:], want[7:], "256 " + want + " x (ED25519)", line, "[web1]:2222 " + line,
	} {
		if got, ok := ParseFingerprint(text); got != want || !ok {
			t.Errorf("%q gave %q", text, got)
		}
	}
	if got, ok := ParseFingerprint(ssh.FingerprintLegacyMD5(key)); ok {
		t.Errorf("an MD5 fingerprint gave %q", got)
	}
}
