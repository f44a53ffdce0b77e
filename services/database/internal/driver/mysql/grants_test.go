package mysql

import "testing"

func TestGrantsAreRead(t *testing.T) {
	for _, c := range []struct {
		lines         []string
		schema, table string
		want          bool
	}{
		{[]string{"GRANT ALL PRIVILEGES ON *.* TO `a`@`%`"}, "", "", true},
		{[]string{"GRANT USAGE ON *.* TO `a`@`%`", "GRANT `r`@`%` TO `a`@`%`"}, "db", "t", false},
		{[]string{"GRANT INSERT, SELECT ON `shop\\_%`.* TO `a`@`%`"}, "shop_eu", "", true},
		{[]string{"GRANT SELECT ON `shop\\_%`.* TO `a`@`%`"}, "shops", "", false},
		{[]string{"GRANT SELECT ON `%`.* TO `a`@`%`"}, "", "", false},
		{[]string{"GRANT SELECT ON `db`.`a``.b` TO `a`@`%`"}, "db", "a`.b", true},
		{[]string{`GRANT SELECT ON "db"."t" TO "a"@"%"`}, "db", "t", true},
		{[]string{"GRANT SELECT ON `db`.`t` TO `a`@`%`"}, "db", "", false},
		{[]string{"GRANT SELECT (`a`, `SELECT`, `b`), DELETE ON `db`.`t` TO `a`@`%`"}, "db", "t", false},
		{[]string{"GRANT SELECT ON *.* TO `a`@`%`", "REVOKE SELECT ON `hr`.* FROM `a`@`%`"}, "hr", "t", false},
		{[]string{"GRANT SELECT ON *.* TO `a`@`%`", "REVOKE SELECT ON `hr`.* FROM `a`@`%`"}, "db", "t", true},
	} {
		var all grants
		for _, line := range c.lines {
			if g, ok := parseGrant(line); ok {
				all = append(all, g)
			}
		}
		if got := all.allow("SELECT", c.schema, c.table); got != c.want {
			t.Errorf("%q allows SELECT on %q.%q: %t", c.lines, c.schema, c.table, got)
		}
	}
}
