package driver

import "testing"

func TestMessagesLoseTheTarget(t *testing.T) {
	mask := Target{Host: "db1.example", Port: 5432, Database: "shop", User: "ann", Password: "s3cret-word"}.Mask()
	for text, want := range map[string]string{
		"Table 'shop.shop_items' doesn't exist":           "Table '[database].shop_items' doesn't exist",
		"DELETE command denied to user 'ann'@'192.0.2.7'": "DELETE command denied to user [account]",
		"cannot reach DB1.example:5432 after 15432 ms":    "cannot reach [host]:[port] after 15432 ms",
		"near 'xs3cret-wordx'":                            "near 'x[password]x'",
		"Duplicate entry 'a@b.example'":                   "Duplicate entry 'a@b.example'",
	} {
		if got := mask.Message(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
