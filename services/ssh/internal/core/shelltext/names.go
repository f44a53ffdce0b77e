package shelltext

import (
	"regexp"
	"slices"
	"strings"
)

// secretNames matches the end of a name such as PGPASSWORD, db.password, --new-passphrase or API_KEY.
const secretNames = `(?:passw(?:or)?d|passphrase|sshpass|rediscli_auth|(?:store|key|db)pass|[_.-](?:pwd|pw)|` +
	`(?:\b|_)(?:pass|secret|token|api[_-]?key|secret[_-](?:access[_-])?key))`

var (
	secretVariable = regexp.MustCompile(`(?i)(?:^pw|` + secretNames + `)$`)
	secretOption   = regexp.MustCompile(`(?i)^-[\w.-]*` + secretNames + `$`)
	// switches are options that speak of a password and take none.
	switches = regexp.MustCompile(`^--?(no|ask|skip|with|without|disabled?|prompt|use|show|generate|random)-|^-pass$`)
	// setting matches a password among other settings in one word: user=bo&password=x, or pass:x for openssl.
	setting = regexp.MustCompile(`(?i)(?:` + secretNames + `=|^pass:)([^\s&;,'"]+)`)
	// member matches a password in JSON.
	member      = regexp.MustCompile(`(?i)` + secretNames + `"\s*:\s*"([^"\\]+)"`)
	urlPassword = regexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@`)
	bearer      = regexp.MustCompile(`(?i)\bauthorization: *(?:bearer|basic) +([^\s'"]+)`)
	// envSetting matches a line of a file such as .env.
	envSetting = regexp.MustCompile(`(?im)^(?:export )?[\w.]*` + secretNames + `=['"]?([^\s'"]+)['"]?$`)
	// configSetting matches a line of YAML, INI, TOML or JSON. Its value has quotes or a digit, unlike most code.
	configSetting = regexp.MustCompile(`(?i)^\s*(?:- |export )?['"]?[\w.-]*` + secretNames + `['"]?\s*[:=]\s*` +
		`('[^\s'"]+'|"[^\s'"]+"|[^\s'"]*\d[^\s'"]*)[,;]?(?:\s+[#;].*|\s*)$`)
	// ordinaryValue matches the value of a switch, a count, a wildcard or a path.
	ordinaryValue = regexp.MustCompile(`^(?:(?i:yes|no|true|false|on|off|none|null)|\d|[.*+?]+|` +
		`(?:~|\.\.?)?(?:/[a-z0-9._-]*)+)$`)
	// wholeAddress matches a word that is an address or a setting of one, and so is no script.
	wholeAddress = regexp.MustCompile(`^([\w.-]+=)?[\w+.:-]+://\S+$`)
)

func (s *search) assignment(name string, value text) {
	if secretVariable.MatchString(name) {
		s.candidates = append(s.candidates, candidate{text: value, byName: true, variable: name})
		return
	}
	s.inWord(value)
}

// arguments finds what is marked in the same way for every program.
// With separate, the value of --password may also be the next word.
func (s *search) arguments(args []text, separate bool) {
	for i, arg := range args {
		name, _, joined := strings.Cut(arg.value, "=")
		switch {
		case !secretOption.MatchString(name) || switches.MatchString(name):
			s.inWord(arg)
		case joined:
			s.candidates = append(s.candidates, candidate{text: arg.after("="), byName: true})
		case separate && i+1 < len(args) && !strings.HasPrefix(args[i+1].value, "-"):
			s.candidates = append(s.candidates, candidate{text: args[i+1], byName: true})
		}
	}
}

// inWord searches a word of which nothing is known. It may be a script in any language.
func (s *search) inWord(word text) {
	for _, password := range word.groups(urlPassword) {
		s.candidates = append(s.candidates, candidate{text: password, mayRun: !wholeAddress.MatchString(word.value)})
	}
	s.addSettings(slices.Concat(word.groups(setting), word.groups(member), word.groups(bearer)))
}

// inFile searches the content of a file. It may be a script, so that only what could not run is hidden.
func (s *search) inFile(content text) {
	for _, line := range content.lines() {
		s.addSettings(slices.Concat(line.groups(envSetting), line.groups(member), line.groups(urlPassword)))
		for _, value := range line.groups(configSetting) {
			s.addSettings([]text{withoutQuotes(value)})
		}
	}
}

func withoutQuotes(value text) text {
	if strings.ContainsAny(value.value[:1], `'"`) {
		return value.slice(1, len(value.value)-1)
	}
	return value
}

func (s *search) addSettings(passwords []text) {
	for _, password := range passwords {
		s.candidates = append(s.candidates, candidate{text: password, byName: true, mayRun: true})
	}
}
