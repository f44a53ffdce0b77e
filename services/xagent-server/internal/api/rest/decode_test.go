package rest

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"golang.org/x/text/encoding/unicode"
)

// request reaches only what comes before the services.
func request(method, path, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	handler := New(nil, web.Options{Version: "1.2.3\n"})
	handler.ServeHTTP(w, httptest.NewRequest(method, prefix+path, strings.NewReader(body)))
	return w
}

func TestProblemsQuoteNoValue(t *testing.T) {
	for body, want := range map[string]string{
		`{"password":"marked7391"}`:                                   "required property username",
		`{"username":["marked7391"],"password":"marked7391"}`:         "body.username: expected string",
		`{"username":"a","password":7391}`:                            "body.password: expected string",
		`{"username":"a","password":7391e999}`:                        "in range",
		`{"username":"a","password":marked7391}`:                      "not valid JSON at byte 28",
		`"marked7391"`:                                                "expected object",
		`username=a&password=marked7391`:                              "not valid JSON",
		"{\"username\":\"\xe9\",\"password\":\"marked7391\"}":         "not valid UTF-8",
		`{"password":"` + strings.Repeat("7391", maxBodyBytes) + `"}`: "too large",
		"": "body is required",
	} {
		w := request("POST", "/login", body)
		var problem struct {
			Status int
			Detail string
		}
		if err := json.Unmarshal(w.Body.Bytes(), &problem); err != nil {
			t.Fatalf("%.60s: %v", body, err)
		}
		if !isProblem(w) || w.Code/100 != 4 || problem.Status != w.Code || !strings.Contains(problem.Detail, want) {
			t.Errorf("%.60s: got %d %.300s, want a problem with %q", body, w.Code, w.Body, want)
		}
		if strings.Contains(w.Body.String(), "7391") {
			t.Errorf("%.60s: the problem quotes the value: %.300s", body, w.Body)
		}
	}
}

func isProblem(w *httptest.ResponseRecorder) bool {
	return w.Header().Get("Content-Type") == "application/problem+json"
}

func TestUnknownRoutesAreProblems(t *testing.T) {
	w := request("GET", "/nothing", "")
	if w.Code != http.StatusNotFound || !isProblem(w) {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
	w = request("PUT", "/sessions/x", "")
	if w.Code != http.StatusMethodNotAllowed || w.Header().Get("Allow") != "GET, PATCH, DELETE" {
		t.Errorf("got %d, allowing %q", w.Code, w.Header().Get("Allow"))
	}
}

func TestDocumentRequiresOnlyWhatIsNeeded(t *testing.T) {
	var doc struct {
		Info       struct{ Version string }
		Components struct {
			Schemas map[string]struct{ Required []string }
		}
	}
	err := json.Unmarshal(request("GET", "/openapi.json", "").Body.Bytes(), &doc)
	if err != nil || doc.Info.Version != "1.2.3" {
		t.Fatalf("version %q, error %v", doc.Info.Version, err)
	}
	for name, want := range map[string][]string{
		"ConnectRequest":       {"connector"},
		"AddConnectorRequest":  {"url"},
		"DecideRequest":        {"decision"},
		"CreateUserRequest":    {"username", "password"},
		"CreateSessionRequest": nil,
		"CallToolRequest":      nil,
		"Rule":                 {"action"},
	} {
		if schema, ok := doc.Components.Schemas[name]; !ok || !slices.Equal(schema.Required, want) {
			t.Errorf("%s (declared: %t) requires %v, want %v", name, ok, schema.Required, want)
		}
	}
}

func TestBodiesDecodeAlikeInEveryEncoding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("a\"\\\n é数😀\ufeff")
	for range 300 {
		var text []rune
		for range random.IntN(12) {
			text = append(text, alphabet[random.IntN(len(alphabet))])
		}
		number := "-" + strconv.FormatUint(random.Uint64()|1, 10) + "00"
		quoted, _ := json.Marshal(string(text))
		plain := `{"text":` + string(quoted) + `,"number":` + number + `,"flag":true,"none":null}` + "\r\n"
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(plain)
		for _, body := range []string{plain, "\ufeff" + plain, little, big} {
			var got map[string]inputValue
			want := map[string]string{"text": string(text), "number": number, "flag": "true", "none": ""}
			if err := decodeJSON([]byte(body), &got); err != nil || !maps.Equal(inputOf(got), want) {
				t.Fatalf("%q: got %v, %v", body, got, err)
			}
		}
	}
}

func TestTimesReadBackInEveryForm(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		at := time.UnixMilli(random.Int64N(4e12)).In(time.FixedZone("", (random.IntN(25)-12)*3600))
		stamp := at.Format(time.RFC3339Nano)
		millis := strconv.FormatInt(at.UnixMilli(), 10)
		for _, text := range []string{millis, stamp, strings.ToLower(stamp), strings.ReplaceAll(stamp, "+", " ")} {
			if got, err := parseTime("from", " "+text, true); err != nil || got != at.UnixMilli() {
				t.Fatalf("%s: got %d, %v", text, got, err)
			}
		}
		day := at.UTC().Format(time.DateOnly)
		from, _ := parseTime("from", day, false)
		until, _ := parseTime("until", day, true)
		if at.UnixMilli() < from || at.UnixMilli() >= until || until-from != 86_400_000 {
			t.Fatalf("%s is not within its day, %d to %d", stamp, from, until)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{`{"a":1}`, "\xff\xfe{\x00}\x00", "2026-01-31", `{"a":[1]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var input map[string]inputValue
		if err := decodeJSON([]byte(text), &input); err != nil && len(err.Error()) > 80 {
			t.Errorf("the error may quote the body: %v", err)
		}
		if millis, err := parseTime("from", text, false); err != nil && millis != 0 {
			t.Errorf("got %d with the error %v", millis, err)
		}
	})
}
