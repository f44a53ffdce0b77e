package driver

import "testing"

func TestMessagesLoseTheAccountAndTheAddress(t *testing.T) {
	target := Target{Host: "db1.example", Port: 5432, Database: "shop", User: "ann", Password: "s3cret-word"}
	for text, want := range map[string]string{
		"DELETE command denied to user 'ann'@'192.0.2.7'": "DELETE command denied to user [account]",
		"cannot reach DB1.example:5432 after 15432 ms":    "cannot reach [host]:[port] after 15432 ms",
		`server at "db1.example", port 5432: role "ann"`:  `server at "[host]", port [port]: role "[account]"`,
		"near 'xs3cret-wordx'":                            "near 'x[password]x'",
	} {
		if got := target.Message(text, "42000"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMessagesKeepNamesAndValues(t *testing.T) {
	target := Target{Host: "db", Port: 5432, Database: "shop", User: "shop", Password: "shop"}
	for text, sqlState := range map[string]string{
		"Table 'shop.db' doesn't exist":                   "42S02",
		"near 'concat(`a`,'@',`b`), concat('a','@','b')'": "42000",
		`role "shopper" does not exist`:                   "42704",
		"Key (who, at)=(shop, db:5432) already exists.":   "23505",
		"Incorrect integer value: 'db' for column '5432'": "HY000",
	} {
		if got := target.Message(text, sqlState); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
