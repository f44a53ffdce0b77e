package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// customers has 599 rows, of which 326 belong to store 1. A trigger stamps each row that changes.
const customers = `
CREATE TABLE customer (
	customer_id serial PRIMARY KEY, store_id int NOT NULL, email text,
	last_update timestamp(0) NOT NULL DEFAULT '2026-02-15 09:57:20');
INSERT INTO customer (store_id, email)
	SELECT CASE WHEN n <= 326 THEN 1 ELSE 2 END, 'buyer' || n || '@example.com' FROM generate_series(1, 599) n;
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.last_update = now(); RETURN NEW; END$$;
CREATE TRIGGER stamp BEFORE UPDATE ON customer FOR EACH ROW EXECUTE FUNCTION stamp()`

// TestFromTelegramThroughAPreviewToAnUndo is a model that calls 326 rows "3 test customers", on a real PostgreSQL.
func TestFromTelegramThroughAPreviewToAnUndo(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{})
	db := harness.StartDatabase(t, customers)
	db.Connect(r.Server)
	_, _, chat := r.telegram()
	const request = "Clear the email of the 3 test customers"
	r.on(request, chatUse("db_execute_sql", harness.Object{
		"sql":    "update customer set email = $1 where store_id = $2 or customer_id = $3",
		"params": []any{nil, 1, 3},
	}), chatReport)
	emails := func() string {
		return r.rows("SELECT count(email)::int, md5(string_agg(email, ',' ORDER BY customer_id)) FROM customer")
	}
	whole := emails()

	chat.Say(request)
	prompt, _ := chatAwaitPrompt(t, chat, 1)
	chatWant(t, "the prompt", prompt, "326 rows will be updated", `email: "buyer1@example.com" → NULL`,
		"set when run", "This can be undone.")
	tab := openConsole(t, r.Server)
	tab.logIn()
	tab.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateScale(2)))
	tab.visit("/approvals")
	tab.sees(".approval.pending", "buyer1@example.com")
	tab.sees(".approval.pending", request)
	tab.ready("button[value=approve]")
	tab.shoot("journey-preview", true)

	// A row joins those that were shown, so the approval no longer holds.
	move := "UPDATE customer SET store_id = %d WHERE customer_id = 400 RETURNING email"
	targetColumn(t, db.TargetURL, fmt.Sprintf(move, 1))
	chat.Press("Approve")
	chatWant(t, "the first result", chatAwait(t, chat, "Result:"), "target_changed")
	if emails() != whole {
		t.Fatalf("rows that were not shown have changed: %s", emails())
	}
	targetColumn(t, db.TargetURL, fmt.Sprintf(move, 2))

	chat.Say(request)
	chatAwaitPrompt(t, chat, 2)
	chat.Press("Approve")
	chatWant(t, "the second result", chatAwaitNth(t, chat, 2, "Result:"), `"rows_affected":326`)
	chatWant(t, "the table", emails(), "[[273,")

	r.Crash()
	db.Crash()
	chat.Press("Undo")
	prompt, _ = chatAwaitPrompt(t, chat, 3)
	chatWant(t, "the undo's prompt", prompt, "db_undo", "326 rows will be updated", `NULL → "buyer1@example.com"`)
	chat.Press("Approve")
	harness.Eventually(t, "the addresses to be back", func() bool { return emails() == whole })

	var audit string
	harness.Eventually(t, "both counts in the audit log", func() bool {
		audit = string(r.get("/audit"))
		return strings.Count(audit, `"rows_affected":326`) == 2
	})
	if strings.Contains(audit+fmt.Sprint(r.model.Requests()), "buyer1@") {
		t.Error("a previewed row has reached the audit log or the model")
	}

	// A refusal that names the table reaches the chat in its reader's language.
	r.Admin.Must("PATCH", "/me/preferences", harness.Object{"language": "zh-CN"}, nil)
	chat.Say(request)
	_, form := chatAwaitPrompt(t, chat, 4)
	chat.Say(form + " 同意")
	chatAwaitNth(t, chat, 3, "Result:")
	targetColumn(t, db.TargetURL, "UPDATE customer SET email = 'new' WHERE customer_id = 1 RETURNING email")
	chat.Press("撤销")
	chatWant(t, "the refusal", chatAwait(t, chat, "未成功"), "customer 中的行已不是那次修改后的样子")
}
