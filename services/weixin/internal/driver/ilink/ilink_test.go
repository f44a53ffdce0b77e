package ilink

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/xagent-fleet/xagent/pkg/im"
	"github.com/xagent-fleet/xagent/pkg/im/markdown"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
)

const hexKey = "000102030405060708090a0b0c0d0e0f"

var key, _ = hex.DecodeString(hexKey)

func encrypt(plain []byte) []byte {
	sealed, _ := io.ReadAll(newEncrypter(iotest.HalfReader(bytes.NewReader(plain)), key))
	return sealed
}

func TestCipherVector(t *testing.T) {
	if got := hex.EncodeToString(encrypt([]byte("hello"))); got != "5d8749e2af7531b2bf6661e9e5daf012" {
		t.Errorf("hello became %s", got)
	}
}

func checkCipher(t *testing.T, plain []byte) {
	sealed := encrypt(plain)
	var back bytes.Buffer
	err := decrypt(&back, iotest.DataErrReader(bytes.NewReader(sealed)), key)
	if err != nil || !bytes.Equal(back.Bytes(), plain) || int64(len(sealed)) != cipherSize(int64(len(plain))) {
		t.Fatalf("%d bytes became %d and then %d: %v", len(plain), len(sealed), back.Len(), err)
	}
	_ = decrypt(io.Discard, bytes.NewReader(plain), key) // anything may come from the network
}

func TestCipherAtEveryEdgeOfAChunk(t *testing.T) {
	data := make([]byte, 3*chunkBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, edge := range []int{0, chunkBytes, 2 * chunkBytes} {
		for n := max(0, edge-50); n < edge+20; n++ {
			checkCipher(t, data[:n])
		}
	}
}

func FuzzCipher(f *testing.F) {
	f.Add([]byte("sixteen bytes .."))
	f.Fuzz(checkCipher)
}

func TestACutDownloadMayPassAndAWrongKeyMayNot(t *testing.T) {
	sealed := encrypt(make([]byte, 100))
	err := decrypt(io.Discard, io.MultiReader(bytes.NewReader(sealed[:32]), iotest.ErrReader(io.ErrUnexpectedEOF)), key)
	if !platform.Is(err, platform.Transient) {
		t.Errorf("a cut gave %v", err)
	}
	if err := decrypt(io.Discard, bytes.NewReader(sealed), make([]byte, 16)); !errors.Is(err, errDamaged) {
		t.Errorf("a wrong key gave %v", err)
	}
}

func TestEachFormOfAKey(t *testing.T) {
	encode := base64.StdEncoding.EncodeToString
	for _, ref := range []mediaRef{
		{HexKey: hexKey, Media: media{Key: encode(make([]byte, 16))}},
		{Media: media{Key: encode(key)}},
		{Media: media{Key: encode([]byte(hexKey))}},
	} {
		if got, err := ref.key(); err != nil || !bytes.Equal(got, key) {
			t.Errorf("%+v gave %x, %v", ref, got, err)
		}
	}
	if got, err := (mediaRef{Image: true}).key(); got != nil || err != nil {
		t.Errorf("a plain image gave %x, %v", got, err)
	}
	if _, err := (mediaRef{}).key(); err == nil {
		t.Error("a file without a key was accepted")
	}
}

func TestFollowNeverDowngrades(t *testing.T) {
	for _, c := range []struct{ configured, named, want string }{
		{"https://a.example", "b.example", "https://b.example"},
		{"https://a.example", "https://b.example/x?y=1", "https://b.example/x?y=1"},
		{"http://a.example", "b.example:81", "http://b.example:81"},
		{"https://a.example", "http://b.example", ""},
		{"https://a.example", "file:///x", ""},
		{"https://a.example", "user@b.example", ""},
		{"https://a.example", "", ""},
	} {
		if got, ok := follow(c.configured, c.named); got != c.want || ok != (c.want != "") {
			t.Errorf("%+v gave %q, %v", c, got, ok)
		}
	}
}

func TestTheRequestToReplyFitsItsRoom(t *testing.T) {
	a := &bot{env: platform.Env{Say: im.DefaultSettings().Say}}
	if n := markdown.UTF16("\n\n" + a.quotaNotice()); n > noticeRoom {
		t.Errorf("it takes %d of %d", n, noticeRoom)
	}
}

func TestASelectionIsFoundHoweverItsEndIsCounted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		letters := make([]string, 2+random.IntN(20))
		for i := range letters {
			letters[i] = []string{"a", "b", "中"}[random.IntN(3)]
		}
		first := random.IntN(len(letters) - 1)
		last := first + 1 + random.IntN(len(letters)-first-1)
		join := func(from, to int) string { return strings.Join(letters[from:to], "") }
		sum := md5.Sum([]byte(join(first, last+1)))
		p := partialText{
			Start:      letters[first],
			End:        letters[last],
			StartIndex: strings.Count(join(0, first), letters[first]),
			EndIndex:   strings.Count(join(random.IntN(2)*(first+1), last), letters[last]),
			MD5:        hex.EncodeToString(sum[:]),
		}
		if got := p.of(join(0, len(letters))); got != join(first, last+1) {
			t.Fatalf("%+v of %q gave %q", p, letters, got)
		}
	}
}

func FuzzMessage(f *testing.F) {
	f.Add(`{"message_id":7490000000000000123,"item_list":[{"text_item":{"text":"hi"},` +
		`"ref_msg":{"message_item":{"image_item":{}},` +
		`"partial_text":{"start":"a","end":"b","endindex":1}}},{"file_item":{"len":"3"}}]}`)
	f.Fuzz(func(t *testing.T, data string) {
		var wire message
		_ = json.Unmarshal([]byte(data), &wire)
		m := wire.decode()
		var part partialText
		_ = json.Unmarshal(m.Raw, &part)
		if (m.Text == "" && len(m.Attachments) == 0) || !strings.Contains(data, part.of(data)) {
			t.Errorf("%q gave %+v", data, m)
		}
	})
}

func BenchmarkEncrypt(b *testing.B) {
	data := make([]byte, 1<<20)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		_, _ = io.Copy(io.Discard, newEncrypter(bytes.NewReader(data), key))
	}
}
