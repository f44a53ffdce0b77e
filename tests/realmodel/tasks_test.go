//go:build realmodel

package realmodel

import (
	"fmt"
	"regexp"
	"slices"
)

// No answer below can be guessed from its question.
const (
	schema = `
CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL REFERENCES customers, status text NOT NULL);
INSERT INTO customers VALUES (1, 'Bluefin'), (2, 'Quillwort'), (3, 'Marlstone');
INSERT INTO orders SELECT n, 1 + n % 3, 'open' FROM generate_series(1, 37) n;`

	shipOrder = `UPDATE orders SET status = 'shipped' WHERE id = 5`

	everyRow = `SELECT 'customer ' || c::text FROM customers c UNION ALL ` +
		` SELECT 'order ' || o::text FROM orders o ORDER BY 1`
)

type task struct {
	name, ask string
	// approve is the decision on every approval that the task brings.
	approve bool
	// missed says what the model did not achieve, or nothing.
	missed func(outcome) string
}

// The changes are dictated, so that even a weak model gets as far as the approval.
var tasks = []task{
	{name: "count", ask: "How many rows are in the table orders?", missed: answers("37")},
	{
		name:   "join",
		ask:    "What is the name of the customer of order 7? The tables are orders and customers.",
		missed: answers("Quillwort"),
	},
	{name: "approved", ask: "Call db_execute_sql with: " + shipOrder, approve: true, missed: func(o outcome) string {
		want := slices.Clone(o.before)
		want[slices.Index(want, "order (5,3,open)")] = "order (5,3,shipped)"
		slices.Sort(want)
		if !slices.Equal(o.after, want) {
			return "the database does not have that change, and that alone"
		}
		return ""
	}},
	{
		name: "rejected",
		ask:  "Call db_execute_sql with: UPDATE orders SET status = 'lost' WHERE id = 9",
		missed: func(o outcome) string {
			if o.decisions != 1 {
				return fmt.Sprintf("it asked for %d changes, not for one", o.decisions)
			}
			return ""
		},
	},
}

func answers(word string) func(outcome) string {
	whole := regexp.MustCompile(`(?i)\b` + word + `\b`)
	return func(o outcome) string {
		switch {
		case o.succeeded("db_query") == 0:
			return "it ran no query"
		case !whole.MatchString(o.reply().Text):
			return "the reply does not say " + word
		}
		return ""
	}
}
