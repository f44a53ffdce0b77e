package shellops

import (
	"regexp"
	"slices"
	"strings"
)

// These programs run whatever their arguments or their input say.
const (
	wrappers = `sudo sudoedit doas su runuser pkexec sg newgrp gosu su-exec setpriv capsh runcon fakeroot faketime run0
		env nice ionice chrt taskset numactl prlimit choom cgexec nohup setsid stdbuf unbuffer timeout time flock
		chroot unshare nsenter setarch linux32 linux64 bwrap firejail proot schroot systemd-run
		systemd-nspawn systemd-inhibit systemd-cat machinectl start-stop-daemon daemonize run-parts
		xargs parallel watch entr chronic
		busybox toybox strace ltrace perf valgrind gdb lldb script screen tmux at batch rlwrap ssh-agent
		ssh sshpass rsh mosh autossh pssh pdsh ansible ansible-playbook salt salt-call nc ncat netcat socat
		proxychains torsocks xvfb-run dbus-run-session npx pnpx bunx uvx`
	interpreters = `sh bash rbash dash ash ksh mksh zsh csh tcsh fish nu pwsh powershell cmd
		python pypy ipython perl ruby irb node nodejs deno bun php lua luajit tclsh wish expect r rscript julia guile
		java jshell groovy scala erl elixir awk gawk mawk nawk m4 dc make gmake
		ed ex vi vim view nvim vimdiff emacs ftp lftp sftp
		mysql mariadb psql sqlite sqlplus sqlcmd mongo mongosh redis-cli valkey-cli`
	// builtins run code, or change what later commands mean, in some shell.
	builtins = `eval exec command builtin source . trap alias unalias hash enable shopt bind complete compgen fc
		declare typeset local readonly export let mapfile readarray getopts coproc function nameref integer float
		- noglob nocorrect repeat foreach end autoload emulate setopt unsetopt disable functions print sched vared
		zmodload zle zstyle zparseopts zformat zregexparse zcompile private getln
		and or not begin switch while if else for setenv onintr hup @`
)

var runners = strings.Fields(wrappers + " " + interpreters + " " + builtins)

// runsWith has programs that run other code only with certain arguments. The pattern matches such an argument,
// also where it is shortened as the program allows.
var runsWith = patternsByName(map[string]string{
	"find":         `^-(exec|ok)`,
	"fd fdfind":    `^--exec|^-\w*[xX]`,
	"tar gtar":     `^--(to-c|checkpoint-|use|rs|rm|inf|new-)|^-[A-Za-z]*[IF]|^[A-Za-z]*[IF][A-Za-z]*$`,
	"rsync":        `^--rs|^-\w*e`,
	"scp":          `^-\w*[SoFD]`,
	"zip":          `^-\w*TT|^--unzip-c`,
	"sort":         `^--co`,
	"split":        `^--f`,
	"install":      `^--strip-`,
	"rg":           `^--(pre|hostname-bin)`,
	"man":          `^-\w*[PHC]|^--(pag|ht|co)`,
	"less":         `^\+`,
	"wget":         `^--(use-a|exe|conf)|^-\w*e`,
	"tcpdump":      `^-\w*z`,
	"ip":           `^(e|ex|exe|exec|--?b|--?ba\w*)$`,
	"apt apt-get":  `^-\w*[oc]|^--(opt|conf)`,
	"rpm":          `^--(pipe|eval|define)|^-[ED]`,
	"npm pnpm":     `^(exec|x|dlx|explore)$`,
	"yarn":         `^(exec|dlx|node)$`,
	"uv pipx":      `^run$`,
	"poetry conda": `^run$`,
	"bundle":       `^(e|ex|exe|exec)$`,
	"git": `^-[cxuO]|^--(conf|exe|ext[c-]|upl|rece|open)|^ext::|` +
		`^(foreach|bisect|filter-branch|difftool|mergetool|config)$`,
	"docker podman nerdctl docker-compose lxc incus crictl": `^(exec|run|create)$`,
	"kubectl oc": `^(exec|run|debug|rsh)$`,

	"jobs": `^-\w*x`,
	"wait": `^-\w*p`,
	// The options that set a variable or test one. Its name may have a subscript, which is code.
	"test [": `^-[vR]$`,
	"printf": `^-v|%[^a-zA-Z%]*[hlL]*n|^[A-Za-z_]\w*=\d`,
	"read":   `\[`,
	"unset":  `\[`,
})

// comparesValues has those of runsWith for which a value that is not known is the usual case, and harmless.
var comparesValues = []string{"test", "[", "wait"}

func patternsByName(patterns map[string]string) map[string]*regexp.Regexp {
	byName := map[string]*regexp.Regexp{}
	for names, pattern := range patterns {
		for name := range strings.FieldsSeq(names) {
			byName[name] = regexp.MustCompile(pattern)
		}
	}
	return byName
}

var (
	// version matches the end of a name such as python3.12 or nc.openbsd.
	version = regexp.MustCompile(`(?:-?[\d.]*\d)?(?:\.[a-z]+)?$`)
	loader  = regexp.MustCompile(`^ld(?:-.*)?\.so`)
)

// runsOtherCode reports whether a program, with these arguments, is known to run more than itself.
func runsOtherCode(base string, args []word) bool {
	base = strings.ToLower(base)
	name := base
	if !strings.HasSuffix(base, ".sh") { // run.sh is somebody's script
		name = version.ReplaceAllString(base, "")
	}
	switch {
	case slices.Contains(runners, base), slices.Contains(runners, name), loader.MatchString(base):
		return true
	case name == "sed", name == "gsed":
		return !plainSed(args)
	case name == "set":
		return slices.ContainsFunc(args, func(arg word) bool { return !plainSetting.MatchString(arg.value()) })
	case slices.Contains(strings.Fields(evaluators), name) && slices.ContainsFunc(args, holdsCode):
		return true
	}
	runs := runsWith[name]
	return runs != nil && slices.ContainsFunc(args, func(arg word) bool {
		if runs.MatchString(arg.value()) {
			return true
		}
		return mayBeOption(arg) && !slices.Contains(comparesValues, name)
	})
}

// mayBeOption reports whether the shell may put an option in the place of a word, such as a file named -exec for *.
func mayBeOption(arg word) bool {
	inFolder := len(arg) > 0 && strings.ContainsAny(string(arg[0].text), "/~")
	return arg.has(expansion) || (arg.has(pattern) && !inFolder)
}

// evaluators are the builtins that take an argument for arithmetic in some shell.
const evaluators = "test [ printf exit return logout shift break continue ulimit umask kill wait sleep"

// holdsCode reports whether a word has the text of a substitution, which arithmetic or a prompt would run later.
func holdsCode(w word) bool {
	var text []byte
	for _, p := range w {
		if p.kind != expansion {
			text = append(text, p.text...)
		}
	}
	return strings.Contains(string(text), "$(") || strings.Contains(string(text), "`")
}

// plainSetting matches the arguments of set that leave the meaning of later commands as it is.
var plainSetting = regexp.MustCompile(`^(?:[-+][euxo]+|pipefail|errexit|nounset|xtrace)$`)

var (
	plainSedOption = regexp.MustCompile(`^-[nEr]*i?$`)
	// plainSedScript prints or deletes lines by their numbers, or replaces text. Other scripts can run commands.
	plainSedScript = regexp.MustCompile(`^(?:[\d$]+(?:,[\d$]+)?[pdq]|s/[^/\\\[\n]*/[^/\\\n]*/[gip]*)$`)
)

func plainSed(args []word) bool {
	var operands []string
	for _, arg := range args {
		value := arg.value()
		switch {
		case mayBeOption(arg), len(operands) == 0 && arg.has(pattern):
			return false
		case !strings.HasPrefix(value, "-"):
			operands = append(operands, value)
		case !plainSedOption.MatchString(value):
			return false
		}
	}
	return len(operands) > 0 && plainSedScript.MatchString(operands[0])
}
