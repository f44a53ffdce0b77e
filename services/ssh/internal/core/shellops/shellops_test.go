package shellops

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shelltext"
)

func read(command string, dialect Dialect) Reading {
	return Read(command, shelltext.InCommand(command, "").Command, dialect)
}

func want(t *testing.T, command string, got []string, wanted string) {
	t.Helper()
	if joined := strings.Join(got, " ¦ "); joined != wanted {
		t.Errorf("%q gave %q, want %q", command, joined, wanted)
	}
}

func TestOperations(t *testing.T) {
	t.Parallel()
	for command, operations := range map[string]string{
		"df -h":                               "df -h",
		"  df \t -h ;  # the disks\n":         "df -h",
		"df \\\n  -h":                         "df -h",
		`\r'm' "-"r\f $'x'`:                   "rm -rf x",
		`grep "out of"\ memory '' 日志.log`:     "grep 'out of memory' '' 日志.log",
		`echo "it's" 'a"b' "x$" $'a\nb'`:      `echo "it's" 'a"b' 'x$' $'a\nb'`,
		`ls *.log '*.log' ~/a '~/a' HEAD~1`:   `ls *.log '*.log' ~/a '~/a' HEAD~1`,
		"grep error app.log>out.txt":          "grep error app.log ¦ > out.txt",
		"a 1>x 2>>y <z 2>&1 1>&2 >|v 3<>w":    "a ¦ > x ¦ 2>> y ¦ < z ¦ 2>&1 ¦ >&2 ¦ > v ¦ 3<> w",
		"a &>x":                               "a ¦ > x ¦ 2>&1",
		">x":                                  "> x",
		"a | b && ! c || (d; { e; }) ; a":     "a ¦ b ¦ c ¦ d ¦ e",
		"PATH=/tmp df":                        "PATH=/tmp ¦ df",
		"export A='x y' B; C=":                "A='x y' ¦ export A='x y' B ¦ C=''",
		`df $(rm  "x")`:                       "rm x ¦ $(rm x) ¦ df $(rm x)",
		"df \"`a|b`\"":                        `a ¦ b ¦ $(a | b) ¦ df "$(a | b)"`,
		"diff <(a) >(b)":                      "a ¦ <(a) ¦ b ¦ >(b) ¦ diff <(a) >(b)",
		`cat /var/log/${X} "$Y"z ${Z}z`:       `$X ¦ $Y ¦ $Z ¦ cat /var/log/$X "$Y"z ${Z}z`,
		"df >$(a)":                            "df ¦ a ¦ $(a) ¦ > $(a)",
		"df &":                                "df ¦ &",
		"while df; do a; done":                "while ¦ df ¦ a",
		"for PATH in /tmp; do df; done":       "for PATH in /tmp ¦ df",
		"if [ -f x ]; then a; else b; fi":     "[ -f x ] ¦ a ¦ b",
		"case $(a) in $(b)) c;; esac":         "a ¦ $(a) ¦ b ¦ $(b) ¦ c",
		"set -euo pipefail; cd ../..; ./a.sh": "set -euo pipefail ¦ cd ../.. ¦ ./a.sh",
		"sed -n 1,20p x; sed -i s/a/b/g x":    "sed -n 1,20p x ¦ sed -i s/a/b/g x",
		"find /var -name '*.gz'; docker ps":   "find /var -name '*.gz' ¦ docker ps",
		"git log -n 5; tar czf a.tgz /srv/*":  "git log -n 5 ¦ tar czf a.tgz /srv/*",

		`PGPASSWORD='a b'"c" pg_dump shop`: "PGPASSWORD=[hidden secret] ¦ pg_dump shop",
		`curl -u "bo:pw 1" x`:              "curl -u bo:[hidden secret] x",

		`a $({ PW=t0p; })`: "PW=[hidden secret] ¦ $({ PW=[hidden secret]; }) ¦ a $({ PW=[hidden secret]; })",
	} {
		reading := read(command, Bash)
		want(t, command, reading.Operations, operations)
		want(t, command, reading.Verbatim, "")
	}
}

func TestWhatCannotBeTold(t *testing.T) {
	t.Parallel()
	many := make([]string, protocol.MaxOperations+1)
	for i := range many {
		many[i] = fmt.Sprint("df ", i)
	}
	for _, command := range []string{
		// A computed program.
		"$X -rf /", "$(echo rm) x", "/bin/r? x", "/bin/r[m] x", "{rm,x}", `$'\x72m' x`, `$"rm" x`, "~ x", "'' x",
		// Wrappers and interpreters.
		"sudo df", "/usr/bin/env df", "df | xargs rm", "sh -c df", "eval df", "python3.12 x.py", "awk 1 x", "ssh h df",
		"time df", "command rm x", "exec rm x", ". ./x", "nohup rm x", "nc.openbsd h 1", "busybox rm x", "mysql -e x",
		"/lib64/ld-linux-x86-64.so.2 /bin/rm x", "df $(sudo df)", "coproc rm x", "m4 x",
		`find . -exec rm x \;`, "find *", "find . $X", "tar xf a --to-com=sh", "tar cf a *", "git -c core.pager=sh log",
		"docker exec c rm x", "sed 1e x", "sed s/a/b/e x", "sed 1p x -e 1e", "sort --compress-program=sh x",
		"ip netns exec n rm x", "rsync -ave sh a b",
		// What changes the meaning of later commands.
		"df() { rm x; }; df", "alias df=rm", "hash -p /bin/rm df", "trap 'rm x' EXIT", "set -k", "declare -i a",
		"printf -v PATH /tmp", "printf %n PATH", "BASH_CMDS[df]=/bin/rm", "a=(b)", "export -f a", "export $X",
		"df {PATH}>x",
		// Code in a value.
		"df $((x))", "df $[x]", "((x))", "let x", "[[ x -eq 1 ]]", "df ${x@P}", "df ${!x}", "df ${a[x]}", "df ${X:=y}",
		"PS4='$(rm x)'", "test -v 'a[$(rm x)]'", "read 'a[x]'", "for ((;;)); do df; done",
		// Ways out of a folder.
		"cat /var/log/../../etc/shadow", "cat /var/log/'..'/x", "ls /var/log/..", "cat /var/log//../x", "cat ./../x",
		"cat /var/log/.?/x", "cat /var/log/{a,b}", "df >/tmp/../etc/x", "cat /var/log/@(a|b)",
		// Input.
		"cat <<EOF\nx\nEOF", "cat <<<x",
		// What shells read in different ways.
		"df\rrm x", "r\\\nm x", "df # a \\\nrm x", `df 中\;rm x`, "df `a \\`b\\``", "df 10>x", "df >&x", "df \xff",
		"df (", "# nothing", strings.Join(many, ";"), "df " + strings.Repeat("x", maxCommandBytes),
		"df " + strings.Repeat("$(a ", 2000) + strings.Repeat(")", 2000),
	} {
		want(t, command, read(command, Bash).Operations, "")
	}
}

func TestOtherShellsGetOnlyWhatTheyReadAlike(t *testing.T) {
	t.Parallel()
	for dialect, commands := range map[Dialect][]string{
		POSIX: {"df &>x rm y", `df $'\' ; rm x #'`, "df <(a)", "a |& b", "A+=b"},
		Zsh: {"=rm x", "df =rm", "df $=x", "df $x[y]", "df >! x", "df 1&>x",
			"<x", "df <1-2> x", "noglob rm x", "df *(e:a:)"},
		Unknown: {"df (rm x)", `df 'a\' b '; rm x'`, "df 2>&1", "df $X", "df; and rm x", "df &", "set path = /tmp"},
		Unasked: {"df &>x rm y", "df <(a)", "=rm x", "df $x[y]", "<x", "df <1-2> x", "df (rm x)",
			`df 'a\' b '; rm x'`, "df 'a\nrm x\n'", "rm /a#b", "df ^x", "df 'a!b'"},
	} {
		for _, command := range commands {
			want(t, command, read(command, dialect).Operations, "")
		}
		const plain = `df -h && grep "a b" x | wc -l; uptime`
		want(t, plain, read(plain, dialect).Operations, "df -h ¦ grep 'a b' x ¦ wc -l ¦ uptime")
	}
}

func TestAnUnaskedShellRejectsOnlyWhatBreaksOffInAll(t *testing.T) {
	t.Parallel()
	for command, rejected := range map[string]bool{
		"df &&": true, "df |": true, "echo 'a": true, `echo "a`: true, "echo $(df": true, "if true; then": true,
		"echo (df)": false, "if true; df; end": false, `echo 'it\'s'`: false, "cat <<EOF": false,
		"for x (a b) df": false, "if (1) df": false, "if [[ a ]] { df }": false, "df >x": false,
	} {
		if fault := SyntaxError(command, Unasked); (fault != nil) != rejected {
			t.Errorf("%q gave %v", command, fault)
		}
	}
}

func TestVerbatim(t *testing.T) {
	t.Parallel()
	for command, parts := range map[string]string{
		" sudo reboot\n":                     "sudo reboot",
		`sh -c "a  b" 2>&1; df && sudo  x &`: `sh -c "a  b" 2>&1 ¦ df && sudo  x &`,
		"df -h && echo a | sudo tee x || b":  "df -h ¦ echo a | sudo tee x ¦ b",
		"sh <<EOF; df\nrm x\nEOF":            "sh <<EOF; df\nrm x\nEOF",
		"sudo a; b # c":                      "sudo a; b # c",
		"sudo a; b (":                        "sudo a; b (",
		"df; sudo mysql -pSecret1":           "",
	} {
		want(t, command, read(command, Bash).Verbatim, parts)
	}
	want(t, "stdin", Unread("sh", "rm x\n").Verbatim, `sh <<< $'rm x\n'`)
	for keys, line := range map[string]string{
		"uptime\n": "uptime", "uptime\r": "uptime",
		"uptime": "", "uptime\n\n": "", "a\nb\n": "", "a\x15b\n": "", "\n": "",
	} {
		want(t, keys, Typed(keys).Verbatim, line)
	}
}

func TestAliases(t *testing.T) {
	t.Parallel()
	for command, alias := range map[string]string{
		"/bin/rm x":             "rm x",
		"~/bin/rm 'a b'":        "rm 'a b'",
		"rm '/data/a b'":        "rm /data/a b",
		"cat //etc/./shadow":    "cat /etc/shadow",
		"a 2>>/etc/x":           "> /etc/x",
		"/usr/bin/sudo  reboot": "sudo reboot",
	} {
		reading := read(command, Bash)
		judged := append(reading.Operations, reading.Verbatim...)
		if aliases := reading.Aliases[judged[len(judged)-1]]; !slices.Contains(aliases, alias) {
			t.Errorf("%q has the aliases %q, without %q", command, aliases, alias)
		}
	}
}

// checkReading holds for any command: it stays within the limits, and a secret that is added to it is never shown.
func checkReading(t *testing.T, command string) {
	const password = "t0p-s3cret-9"
	if strings.Contains(command, password) {
		return
	}
	for _, dialect := range []Dialect{Unknown, POSIX, Bash, Zsh, Unasked} {
		reading := read(command, dialect)
		both := len(reading.Operations) > 0 && len(reading.Verbatim) > 0
		if both || len(reading.Operations)+len(reading.Verbatim) > protocol.MaxOperations {
			t.Fatalf("%q gave %q", command, reading)
		}
		longer := command + " --password=" + password
		secret := []shelltext.Span{{From: len(longer) - len(password), To: len(longer)}}
		if shown := fmt.Sprint(Read(longer, secret, dialect)); strings.Contains(shown, password) {
			t.Fatalf("%q gave %s", longer, shown)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`A=b /bin/c "d $(e 'f' | g)" $'h\n' ~/*.i 2>>j &`)
	f.Add("for a in `b`; do case $a in c) d <(e);; esac; done")
	f.Fuzz(checkReading)
}
