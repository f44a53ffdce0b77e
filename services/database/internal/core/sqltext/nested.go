package sqltext

import (
	"regexp"
	"strings"
)

var (
	notDynamic     = set("ON FUNCTION PROCEDURE ,")
	afterCode      = set("; , ) USING INTO LOOP LANGUAGE")
	knownLanguages = set("SQL PLPGSQL")
	plainConstants = set("TRUE FALSE NULL 0 1")
	statementStart = regexp.MustCompile(
		`(?i)^\s*(create|alter|set|grant|change|start|update|insert|replace|merge|delete|select|with|call|do)\s`)
	quotingSetting = regexp.MustCompile(`(?i)standard_conforming_strings|sql_mode|client_encoding`)
)

// inCode follows the strings that the server will run: the body of a DO or a function,
// and what is given to EXECUTE, PREPARE, dblink and their like.
func (s *scan) inCode(i int) {
	key := s.key(i)
	switch {
	case s.engine == MySQL:
		if key == "IMMEDIATE" && s.key(i-1) == "EXECUTE" || key == "FROM" && s.key(i-2) == "PREPARE" {
			s.followDynamic(i + 1)
		}
	case s.engine != PostgreSQL:
	case key == "LANGUAGE" && s.clause.routine && !s.is(i+1, symbol) && !knownLanguages[s.label(i+1)]:
		s.distrust(errSecretMayRun) // another language has other quotes and comments
	case s.clause.routine && s.is(i, literal) && !s.evaluated[i] && s.isBody(i):
		body, _ := s.evaluate(i, 0)
		s.follow(body, nil, s.runs)
	case key == "EXECUTE" && s.depth > 0 && !notDynamic[s.key(i+1)]:
		s.followDynamic(i + 1)
	}
	schedules := s.key(i-2) == "CRON" && s.key(i-1) == "."
	if s.key(i+1) == "(" && !s.is(i, symbol) && (s.runsText(s.label(i)) || schedules) {
		if s.label(i) == "CONNECTBY" || s.label(i) == "XPATH_TABLE" { // these build a query from pieces
			s.distrust(errSecretMayRun)
		}
		for _, arg := range s.items(i + 1) {
			s.followArgument(arg)
		}
	}
}

func (s *scan) isBody(i int) bool {
	return s.key(i-1) == "AS" || s.key(i-1) == "DO" || s.key(i-3) == "DO" && s.key(i-2) == "LANGUAGE"
}

// followDynamic follows the text that starts at i, with the values of its USING clause.
func (s *scan) followDynamic(i int) {
	text, end := s.evaluate(i, 0)
	if end < len(s.tokens) && !afterCode[s.key(end)] {
		s.distrust(errSecretMayRun)
	}
	if s.key(end) == "INTO" {
		for end < len(s.tokens) && s.key(end) != "USING" && s.key(end) != ";" && s.key(end) != "EXECUTE" {
			end++
		}
	}
	var args []passage
	for more := s.key(end) == "USING"; more; more = s.key(end) == "," {
		var arg passage
		arg, end = s.evaluate(end+1, 0)
		s.inData(arg)
		args = append(args, arg)
	}
	s.followBuilt(text, args)
}

func (s *scan) followArgument(arg stretch) {
	if arg.end == arg.start+1 && plainConstants[s.key(arg.start)] {
		return
	}
	text := s.evaluateAll(arg, 0)
	if connectionStart.MatchString(text.text) {
		s.inData(text)
		return
	}
	s.followBuilt(text, nil)
}

// followBuilt follows a statement that is read only when its turn comes, under the settings of that moment.
func (s *scan) followBuilt(text passage, args []passage) {
	if !s.sawBuilt && quotingSetting.MatchString(s.Text) {
		s.distrust(errSecretMayRun)
	}
	s.sawBuilt = true
	s.follow(text, args, s.runs)
}

func (s *scan) follow(text passage, args []passage, runs bool) {
	if s.depth >= maxDepth {
		s.distrust(errSecretMayRun)
		return
	}
	newScan(s.findings, s.dialect, text, args, s.depth+1, runs).run()
}

// noteCode records the words of a statement in a string, which must all stay in view.
// What the server fills in could be a secret too, so it is trusted only where the server also quotes it.
func (s *scan) noteCode() {
	unquoted := strings.Count(s.Text, unknown)
	for _, t := range s.tokens {
		text := s.Text[t.start:t.end]
		if text == "'"+quotedUnknown+"'" || text == `"`+quotedUnknown+`"` {
			unquoted--
		}
		if t.kind == word && !secretNumber.MatchString(t.key) {
			s.code = append(s.code, s.source.slice(t.start, t.end).spans()...)
		}
	}
	if unquoted > 0 {
		s.suspect(errSecretMayRun)
	}
}

// inString looks into a string that is not known to run.
func (s *scan) inString(i int) {
	builds := s.key(i+1) == "(" && (s.key(i) == "FORMAT" || s.key(i) == "CONCAT")
	if s.evaluated[i] || !builds && !s.isConstant(i) {
		return
	}
	text, _ := s.evaluate(i, 0)
	s.inData(text)
	if statementStart.MatchString(text.text) && !s.clause.shell {
		s.follow(text, nil, false)
	}
}
