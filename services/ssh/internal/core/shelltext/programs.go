package shelltext

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// rule searches the arguments and the standard input of one program.
type rule func(s *search, args []text, stdin text)

func programName(word text) string { return strings.ToLower(path.Base(word.value)) }

func among(name, names string) bool { return slices.Contains(strings.Fields(names), name) }

const (
	shells = "sh bash dash ash ksh zsh csh tcsh fish"
	// readers may take their input for commands, or store it.
	readers = shells + " su tee cat dd xargs crontab at mysql mariadb psql sqlite3 python python3 perl ruby node php"
)

// ruleFor knows the programs that take a password in a way of their own, or that run another program.
func ruleFor(program text) rule {
	name := programName(program)
	switch {
	case among(name, shells):
		return (*search).shell
	case strings.HasPrefix(name, "mysql"), strings.HasPrefix(name, "mariadb"):
		return (*search).mysql
	}
	switch name {
	case "sudo":
		return (*search).sudo
	case "su", "runuser":
		return (*search).su
	case "sshpass":
		return (*search).sshpass
	case "ssh":
		return (*search).ssh
	case "eval", "watch":
		return func(s *search, args []text, stdin text) { s.code(join(operands(args, "n"), " "), stdin) }
	case "env", "nohup", "nice", "timeout", "exec", "command", "doas", "stdbuf", "setsid", "xargs":
		return func(s *search, args []text, stdin text) { s.wrapped(operands(args, "unskI"), stdin) }
	case "docker", "podman", "nerdctl", "kubectl", "docker-compose":
		return (*search).container
	case "python", "python3", "perl", "ruby", "node", "php", "find":
		return func(s *search, args []text, stdin text) { s.otherCode(values(args, "-exec", "-c", "-e", "-r"), stdin) }
	case "awk", "trap":
		return func(s *search, args []text, _ text) { s.otherCode(args, text{}) }
	case "cat", "tee":
		return func(s *search, _ []text, stdin text) { s.inFile(stdin) }
	case "psql":
		return (*search).psql
	case "create", "alter", "grant", "set": // SQL, typed at a client's prompt
		return (*search).sql
	case "chpasswd":
		return (*search).chpasswd
	case "passwd", "smbpasswd", "kinit", "vncpasswd":
		return func(s *search, _ []text, stdin text) { s.addAll(stdin.lines()) }
	case "curl":
		return afterSeparator(":", "-u", "--user", "-U", "--proxy-user")
	case "smbclient", "rpcclient":
		return afterSeparator("%", "-U", "--user")
	case "htpasswd":
		return (*search).htpasswd
	case "openssl":
		return options("-k")
	case "redis-cli", "valkey-cli":
		return options("-a")
	case "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport":
		return options("-p")
	case "useradd", "usermod", "7z", "7za", "rar", "unrar":
		return options("-p")
	case "sqlcmd", "ipmitool", "zip", "unzip", "mosquitto_pub", "mosquitto_sub": //nolint:misspell // a broker's name
		return options("-P")
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami":
		return options("-w")
	case "ssh-keygen":
		return options("-N", "-P")
	}
	return nil
}

// command searches one simple command.
func (s *search) command(words []text, stdin text) {
	if len(words) == 0 {
		return
	}
	if strings.Contains(words[0].value, expansion) || among(words[0].value, "source .") {
		s.unsure = true
	}
	name := programName(words[0])
	if rule := ruleFor(words[0]); rule != nil {
		rule(s, words[1:], stdin)
	}
	// These join their arguments into code, or search the command that they run by themselves.
	if among(name, "ssh eval watch sudo sshpass nohup nice timeout exec command doas stdbuf setsid "+shells) {
		return
	}
	// For the database clients, --password takes a value only after an equals sign.
	asks := strings.HasPrefix(name, "mysql") || strings.HasPrefix(name, "mariadb") || strings.HasPrefix(name, "pg_")
	args := words[1:]
	if among(name, "docker podman nerdctl gcloud") {
		args = slices.DeleteFunc(slices.Clone(args), namesStoredSecret)
	}
	s.arguments(args, !asks && !among(name, "psql createuser createdb dropdb grep echo"))
	if hasWord(words, "--password-stdin") || hasWord(words, "--passphrase-fd") {
		s.addAll(firstLine(stdin))
	}
}

func namesStoredSecret(arg text) bool {
	return arg.value == "--secret" || strings.HasPrefix(arg.value, "--secret=")
}

// wrapped searches a command that follows any NAME=value words.
func (s *search) wrapped(words []text, stdin text) {
	for len(words) > 0 && (assignment.MatchString(words[0].value) || duration.MatchString(words[0].value)) {
		name, _, _ := strings.Cut(words[0].value, "=")
		s.assignment(name, words[0].after("="))
		words = words[1:]
	}
	s.depth++
	defer func() { s.depth-- }()
	if s.depth <= 2*maxDepth {
		s.command(words, stdin)
	}
}

var (
	assignment = regexp.MustCompile(`^\w+=`)
	duration   = regexp.MustCompile(`^[\d.]+[smhd]?$`)
)

// code searches a text that a shell will read.
func (s *search) code(code, stdin text) {
	s.unsure = s.unsure || strings.Contains(code.value, expansion)
	s.script(code, stdin)
}

// otherCode notes whether a variable goes into code that no shell reads. Input from a file holds none.
func (s *search) otherCode(scripts []text, stdin text) {
	if stdin.value != expansion {
		scripts = append(slices.Clip(scripts), stdin)
	}
	for _, script := range scripts {
		s.interprets = s.interprets || strings.Contains(script.value, expansion)
	}
}

// operands skips the options at the start. Valued has the letters of those that take the next word.
func operands(args []text, valued string) []text {
	for len(args) > 0 && strings.HasPrefix(args[0].value, "-") {
		option := args[0].value
		args = args[1:]
		takesNext := !strings.HasPrefix(option, "--") && strings.IndexAny(option, valued) == len(option)-1
		if takesNext && len(args) > 0 {
			args = args[1:]
		}
	}
	return args
}

func hasWord(words []text, value string) bool {
	return slices.ContainsFunc(words, func(word text) bool { return word.value == value })
}

// hasLetter reports whether a letter is among the short options, alone or in a group.
func hasLetter(options []text, letter string) bool {
	return slices.ContainsFunc(options, func(option text) bool {
		return shortOptions.MatchString(option.value) && strings.Contains(option.value, letter)
	})
}

var shortOptions = regexp.MustCompile(`^-[A-Za-z]+$`)

// values returns the values of some options, written as -p X, -pX, --name X or --name=X.
func values(args []text, names ...string) []text {
	var found []text
	for i, arg := range args {
		for _, name := range names {
			switch {
			case arg.value == name:
				if i+1 < len(args) && !strings.HasPrefix(args[i+1].value, "-") {
					found = append(found, args[i+1])
				}
			case len(name) == 2 && strings.HasPrefix(arg.value, name):
				found = append(found, arg.from(2))
			case strings.HasPrefix(arg.value, name+"="):
				found = append(found, arg.after("="))
			}
		}
	}
	return found
}

func (s *search) addAll(passwords []text) {
	for _, password := range passwords {
		s.add(password)
	}
}

func options(names ...string) rule {
	return func(s *search, args []text, _ text) {
		// In openssl, -key and its like are options of their own.
		args = slices.DeleteFunc(slices.Clone(args), func(arg text) bool { return strings.HasPrefix(arg.value, "-ke") })
		s.addAll(values(args, names...))
	}
}

// afterSeparator is for options whose value is a user's name, a separator and the password.
func afterSeparator(separator string, names ...string) rule {
	return func(s *search, args []text, _ text) {
		for _, value := range values(args, names...) {
			s.add(value.after(separator))
		}
	}
}

func firstLine(t text) []text {
	lines := t.lines()
	return lines[:min(len(lines), 1)]
}

func (s *search) shell(args []text, stdin text) {
	rest := operands(args, "o")
	switch {
	case len(rest) > 0 && hasLetter(args[:len(args)-len(rest)], "c"):
		s.unsure = s.unsure || len(rest) > 1 // the code can run its arguments
		s.code(rest[0], stdin)
	case len(rest) > 0 && !hasLetter(args, "s"):
		s.arguments(rest, true)
	default:
		s.unsure = true
		s.script(stdin, text{})
	}
}

// sudo reads its password from the first line only if it needs one. Otherwise its command gets that line.
func (s *search) sudo(args []text, stdin text) {
	command := operands(args, "ugphCDRTU")
	own := args[:len(args)-len(command)]
	startsShell := len(command) == 0 && (hasLetter(own, "s") || hasLetter(own, "i"))
	if hasLetter(own, "S") || hasWord(own, "--stdin") {
		for _, line := range firstLine(stdin) {
			s.candidates = append(s.candidates, candidate{text: line, mayRun: startsShell || readsInput(command)})
		}
	}
	s.wrapped(command, stdin)
}

func readsInput(command []text) bool {
	runsArgument := hasLetter(command, "c") || hasWord(command, "-e")
	return !runsArgument && slices.ContainsFunc(command, func(word text) bool {
		return among(programName(word), readers)
	})
}

func (s *search) su(args []text, stdin text) {
	commands := values(args, "-c", "--command")
	for _, line := range firstLine(stdin) {
		s.candidates = append(s.candidates, candidate{text: line, mayRun: true})
	}
	for _, command := range commands {
		s.code(command, stdin)
	}
}

func (s *search) sshpass(args []text, stdin text) {
	command := operands(args, "pfdP")
	s.addAll(values(args[:len(args)-len(command)], "-p"))
	s.wrapped(command, stdin)
}

func (s *search) ssh(args []text, stdin text) {
	const valued = "BbcDEeFIiJLlmOoPpQRSWw"
	args = operands(args, valued)
	if len(args) == 0 {
		return
	}
	command := operands(args[1:], valued)
	if len(command) == 0 {
		s.shell(nil, stdin)
		return
	}
	s.code(join(command, " "), stdin)
}

func (s *search) container(args []text, stdin text) {
	if len(args) > 0 && args[0].value == "login" {
		s.addAll(values(args, "-p"))
		return
	}
	for _, value := range values(args, "-e", "--env") {
		name, _, _ := strings.Cut(value.value, "=")
		s.assignment(name, value.after("="))
	}
	for i := 1; i < len(args); i++ {
		before := args[i-1].value
		named := strings.HasPrefix(before, "-") && !among(before, "-- -i -t -it -ti -T --rm")
		// A container often has the name of the program that is run in it.
		followed := i+1 < len(args) && ruleFor(args[i+1]) != nil
		verb := among(args[i].value, "create set")
		if !named && !followed && !verb && ruleFor(args[i]) != nil {
			s.wrapped(args[i:], stdin)
			return
		}
	}
}

func (s *search) mysql(args []text, stdin text) {
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg.value, "-p"):
			s.add(arg.from(2))
		case arg.value == "password" && i == len(args)-2: // mysqladmin
			s.add(args[i+1])
		}
	}
	s.statements(values(args, "-e", "--execute"), stdin)
}

func (s *search) psql(args []text, stdin text) {
	s.statements(values(args, "-c", "--command"), stdin)
}

const (
	// accountStatement is the start of a statement such as CREATE USER 'bo'@'%'. Its quotes hold only names.
	accountStatement = `(?i)(?:^|;)\s*(?:create|alter|grant|set|change)\s` +
		`(?:[\w\s@.*,%=-]|'[\w.%@-]*'|"[\w.%@-]*"|\x60[\w.%@-]*\x60)*?`
	identifiedBy    = `\bidentified\s+(?:with\s+\w+\s+)?by`
	passwordKeyword = `\b(?:master_|source_)?password(?:\s+for\s+(?:[\w@.]|'[\w.%-]*')+\s*=)?`
)

var (
	accountPassword = regexp.MustCompile(accountStatement + `(?:` + identifiedBy + `|` + passwordKeyword + `)` +
		`\s*[=(]?\s*'((?:[^'\\;\n]|'')*)'`)
	doubleQuotedPassword = regexp.MustCompile(accountStatement + identifiedBy + `\s*"([^"\\;\n]*)"`)
)

func (s *search) statements(scripts []text, stdin text) {
	s.otherCode(scripts, stdin)
	for _, script := range append(scripts, stdin) {
		s.addAll(script.groups(accountPassword))
		s.addAll(script.groups(doubleQuotedPassword))
	}
}

func (s *search) sql(args []text, _ text) {
	for i := 1; i < len(args); i++ {
		identified := slices.ContainsFunc(args[max(i-4, 0):i], func(word text) bool {
			return strings.EqualFold(word.value, "identified")
		})
		before := strings.ToLower(args[i-1].value)
		quoted := len(args[i].origins) > 0 && len(args[i-1].origins) > 0 &&
			args[i].origins[0].From-args[i-1].origins[len(args[i-1].origins)-1].To > len(" ")
		if quoted && (before == "password" || (before == "by" && identified)) {
			s.add(args[i])
		}
	}
}

func (s *search) chpasswd(_ []text, stdin text) {
	for _, line := range stdin.lines() {
		s.add(line.after(":"))
	}
}

func (s *search) htpasswd(args []text, stdin text) {
	if hasLetter(args, "b") {
		s.add(args[len(args)-1])
	}
	s.addAll(firstLine(stdin))
}
