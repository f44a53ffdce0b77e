package weixintest

import (
	"slices"
	"strings"
)

const (
	qrPrefix      = "https://liteapp.weixin.example/q/"
	maxWrongCodes = 3
)

// QR is a login code, and the phone that has scanned it.
type QR struct {
	s      *Server
	tokens []string // that the client said it holds

	user, code          string
	redirect, confirmed bool
	expired             bool
	wrong               int
	told                string // the last status given
	bot                 *Bot
	alreadyBound        bool
}

// ScanOption changes how a scan goes.
type ScanOption func(*QR)

// WithCode makes the phone show digits that the client must submit. Three wrong ones block the code.
func WithCode(digits string) ScanOption { return func(q *QR) { q.code = digits } }

// WithRedirect moves the login, and its bot, to the fake's second host.
func WithRedirect() ScanOption { return func(q *QR) { q.redirect = true } }

// Scan has a user, named like "alice", scan the code with this text.
func (s *Server) Scan(qrText, user string, options ...ScanOption) *QR {
	s.t.Helper()
	q := s.findQR(qrText)
	s.change(func() {
		q.user = user + "@im.wechat"
		for _, o := range options {
			o(q)
		}
	})
	return q
}

// ExpireQR lets a code run out.
func (s *Server) ExpireQR(qrText string) {
	s.t.Helper()
	q := s.findQR(qrText)
	s.change(func() { q.expired = true })
}

func (s *Server) findQR(text string) *QR {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.codes[strings.TrimPrefix(text, qrPrefix)]
	if q == nil || !strings.HasPrefix(text, qrPrefix) {
		s.t.Fatalf("weixintest: %q is not the text of a QR code", text)
	}
	return q
}

// Confirm taps the phone's button, and returns the user's bot. That is a new one, which cuts
// off the one before, unless the client listed the live token of the one before.
func (q *QR) Confirm() *Bot {
	s := q.s
	s.change(func() {
		q.confirmed = true
		for token, b := range s.bots {
			if b.UserID != q.user || b.dead {
				continue
			}
			if slices.Contains(q.tokens, token) {
				q.bot = b
				q.alreadyBound = true
				return
			}
			b.dead = true
		}
		q.bot = &Bot{
			ID:        randomHex(6) + "@im.bot",
			UserID:    q.user,
			Token:     "bt_" + randomHex(16),
			s:         s,
			regional:  q.redirect,
			ticket:    opaque(),
			clientIDs: map[string]uint64{},
			texts:     map[uint64]string{},
		}
		s.bots[q.bot.Token] = q.bot
	})
	return q.bot
}

func (s *Server) newQR(c *call) object {
	var r struct {
		Tokens []string `json:"local_token_list"`
	}
	if !c.decode(&r) || len(r.Tokens) > 10 || c.URL.Query().Get("bot_type") != "3" ||
		c.Header.Get("Authorization") != "" || c.regional {
		return invalid()
	}
	key := randomHex(16)
	s.codes[key] = &QR{s: s, tokens: r.Tokens, told: "wait"}
	return object{"qrcode": key, "qrcode_img_content": qrPrefix + key}
}

func (s *Server) qrStatus(c *call) object {
	q := s.codes[c.URL.Query().Get("qrcode")]
	if q == nil {
		return object{"status": "expired"}
	}
	if given := c.URL.Query().Get("verify_code"); given != "" && q.code != "" && q.wrong < maxWrongCodes {
		if given == q.code {
			q.code = ""
		} else {
			q.wrong++
		}
	}
	s.await(c.Context().Done(), s.rules.PollHold, func() bool {
		status := q.status(c.regional)
		return s.down || status != q.told || (status != "wait" && status != "scaned")
	})
	q.told = q.status(c.regional)
	answer := object{"status": q.told}
	switch q.told {
	case "scaned_but_redirect":
		answer["redirect_host"] = s.region.Listener.Addr().String()
	case "confirmed":
		answer["bot_token"] = q.bot.Token
		answer["ilink_bot_id"] = q.bot.ID
		answer["ilink_user_id"] = q.user
		answer["baseurl"] = ""
		if q.redirect {
			answer["baseurl"] = s.region.URL
		}
	}
	return answer
}

func (q *QR) status(regional bool) string {
	switch {
	case q.expired:
		return "expired"
	case q.user == "":
		return "wait"
	case q.redirect && !regional:
		return "scaned_but_redirect"
	case q.wrong >= maxWrongCodes:
		return "verify_code_blocked"
	case q.code != "":
		return "need_verifycode"
	case !q.confirmed:
		return "scaned"
	case q.alreadyBound:
		return "binded_redirect"
	}
	return "confirmed"
}
