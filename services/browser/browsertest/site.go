// Package browsertest has what tests of the browser connector share: a web site with an
// order form, and a Chromium whose extension is worked through its real panel. Only tests import it.
package browsertest

import (
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Receipt is the content of receipt.txt, which the last page offers.
const Receipt = "Receipt for one order\n"

// Order is a form that has come all the way through.
type Order struct {
	Name, Password, Country, Card string
	Gift                          bool
	FileName, FileContent         string
}

// Site is a shop on loopback. Its order form has three pages: fields; a cross-site frame and an upload; and a
// confirm dialog.
type Site struct {
	// URL is the base on 127.0.0.1, and the form's first page. OtherURL is the same server as localhost, which is
	// another site to a browser.
	URL, OtherURL string

	mux    *http.ServeMux
	mu     sync.Mutex
	pages  int
	drafts []Order
	orders []Order
}

var pages = template.Must(template.New("").Parse(`
{{define "details"}}<!doctype html><title>Your details</title><h1>Your details</h1>
<form method="post" action="/details">
  <p><label>Full name <input name="name" required></label>
  <p><label>Password <input name="password" type="password"></label>
  <p><label>Country <select name="country"><option>Canada<option value="fr">France<option>Japan</select></label>
  <p><label><input type="checkbox" name="gift"> Gift wrap</label>
  <p><button>Next</button>
</form>{{end}}
{{define "payment"}}<!doctype html><title>Payment</title><h1>Payment</h1>
<form method="post" action="/payment/{{.ID}}" enctype="multipart/form-data">
  <iframe title="Card" src="{{.Other}}/card"></iframe>
  <input type="hidden" name="card"><p id="saved">No card yet</p>
  <p><label>Voucher <input type="file" name="voucher"></label>
  <p><button>Review</button>
</form>
<script>onmessage = (e) => { document.forms[0].card.value = e.data; saved.textContent = "Card saved" }</script>{{end}}
{{define "card"}}<!doctype html><title>Card</title>
<label>Card number <input id="number"></label>
<button onclick="parent.postMessage(number.value, '*')">Save card</button>{{end}}
{{define "review"}}<!doctype html><title>Review</title><h1>Review</h1><p>One order for {{.Order.Name}}</p>
<form method="post" action="/pay/{{.ID}}" onsubmit="return confirm('Place the order?')">
<button>Pay now</button></form>{{end}}
{{define "done"}}<!doctype html><title>Thank you</title>
<h1>Order placed</h1><a href="/receipt">Get the receipt</a>{{end}}`))

// NewSite starts a site that ends with the test.
func NewSite(t testing.TB) *Site {
	s := &Site{mux: http.NewServeMux()}
	server := httptest.NewServer(s.mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	s.OtherURL = strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	s.mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { s.show(w, "details", 0, Order{}) })
	s.mux.HandleFunc("GET /card", func(w http.ResponseWriter, _ *http.Request) { s.show(w, "card", 0, Order{}) })
	s.mux.HandleFunc("POST /details", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.drafts = append(s.drafts, Order{
			Name:     r.FormValue("name"),
			Password: r.FormValue("password"),
			Country:  r.FormValue("country"),
			Gift:     r.FormValue("gift") != "",
		})
		s.show(w, "payment", len(s.drafts)-1, Order{})
	})
	s.step("/payment", "review", func(o *Order, r *http.Request) {
		o.Card = r.FormValue("card")
		if file, header, err := r.FormFile("voucher"); err == nil {
			content, _ := io.ReadAll(file)
			o.FileName = header.Filename
			o.FileContent = string(content)
		}
	})
	s.step("/pay", "done", func(o *Order, _ *http.Request) { s.orders = append(s.orders, *o) })
	s.mux.HandleFunc("GET /receipt", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="receipt.txt"`)
		_, _ = io.WriteString(w, Receipt)
	})
	return s
}

func (s *Site) step(path, next string, edit func(*Order, *http.Request)) {
	s.mux.HandleFunc("POST "+path+"/{id}", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		id, err := strconv.Atoi(r.PathValue("id"))
		if err != nil || id < 0 || id >= len(s.drafts) {
			http.NotFound(w, r)
			return
		}
		edit(&s.drafts[id], r)
		s.show(w, next, id, s.drafts[id])
	})
}

func (s *Site) show(w http.ResponseWriter, page string, id int, o Order) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = pages.ExecuteTemplate(w, page, map[string]any{"ID": id, "Order": o, "Other": s.OtherURL})
}

// Orders lists the orders that were placed.
func (s *Site) Orders() []Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.orders)
}

// Config is a config file with which a headless browser reaches this site, and nothing else. More settings may be
// appended, indented by two spaces.
func (s *Site) Config() string {
	return fmt.Sprintf("browser_connector:\n  allow_public: false\n  allow_hosts: [%q, %q]\n", s.URL, s.OtherURL)
}

// Handle serves a handler at a new path, which it returns.
func (s *Site) Handle(h http.HandlerFunc) (path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages++
	path = "/page/" + strconv.Itoa(s.pages)
	s.mux.HandleFunc(path, h)
	return path
}

// Page serves some HTML at a new path, which it returns.
func (s *Site) Page(html string) (path string) {
	return s.Handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, "<!doctype html>"+html)
	})
}

// Mount serves a handler under a pattern of http.ServeMux.
func (s *Site) Mount(pattern string, h http.Handler) { s.mux.Handle(pattern, h) }
