package shellops

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// scraps make up random commands. None names a real program, or a path outside the current folder.
var scraps = []string{
	"a", "b", "a ", "b ", "a ", " x", " ", " ", "\t", "\n", "; ", ";", "|", " && ", "||", "&",
	"'", "'", `"`, `"`, `\`, `\`, "\\\n", " \\\n", "`", "$(", ")", "(", "$'", "$", "$V", "${V}", "#", " #",
	"'x y'", `"x y"`, "''", "$(b)", "`b`", ">", ">f", " 2>", "<", "&>", ">&", "1", "=", "V=", "!", "{ ", "}", "*", "中",
}

func randomCommand(random *rand.Rand) string {
	command := "a "
	if random.IntN(3) == 0 {
		command = ""
	}
	for range 1 + random.IntN(8) {
		command += scraps[random.IntN(len(scraps))]
	}
	return command
}

// recorder makes each program print its words to descriptor 9. It waits for the end of its input first,
// so that the programs of a pipeline print in turn.
const recorder = `record() { while read -r line; do :; done; printf '%s\037' "$@" "` + "\x1e" + `" >&9; }
a() { record a "$@"; }
b() { record b "$@"; }
command_not_found_handle() { record "$@"; }
command_not_found_handler() { record "$@"; }
exec 9>&1 >/dev/null 2>&1
PATH=$PWD/none V=v
`

// runAll returns, for each command, the words of each program that a real shell ran. Each has a folder of its own.
func runAll(t *testing.T, shell, dir string, commands []string) [][][]string {
	script := recorder
	for i, command := range commands {
		if err := os.Mkdir(filepath.Join(dir, fmt.Sprint(i)), 0o700); err != nil {
			t.Fatal(err)
		}
		quoted := "'" + strings.ReplaceAll(command, "'", `'\''`) + "'"
		script += fmt.Sprintf("(cd ./%d && eval %s); printf '\\035' >&9\n", i, quoted)
	}
	file := filepath.Join(dir, "script")
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(shell, file)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "LANG=C.UTF-8"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", shell, err)
	}
	var runs [][][]string
	for printed := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x1d"), "\x1d") {
		var programs [][]string
		for words := range strings.SplitSeq(printed, "\x1e\x1f") {
			if words != "" {
				programs = append(programs, strings.Split(strings.TrimSuffix(words, "\x1f"), "\x1f"))
			}
		}
		runs = append(runs, programs)
	}
	return runs
}

// tells reports whether an operation is exactly what happened, or starts alike and leaves the rest to the shell.
func tells(operations []string, happened, start string) bool {
	return slices.ContainsFunc(operations, func(operation string) bool {
		open := strings.ContainsAny(operation, "$*") && strings.HasPrefix(operation, start+" ")
		return operation == happened || open
	})
}

func TestOperationsAreWhatRealShellsDo(t *testing.T) {
	t.Parallel()
	const cases = 600
	for seed, shell := range []string{"bash", "dash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			var commands []string
			for len(commands) < cases {
				command := randomCommand(random)
				checkReading(t, command)
				operations := read(command, DialectOf(shell)).Operations
				if len(operations) > 0 && !slices.Contains(operations, "&") { // a job would print at any time
					commands = append(commands, command)
				}
			}
			dir := t.TempDir()
			ran := 0
			for i, programs := range runAll(t, shell, dir, commands) {
				reading := read(commands[i], DialectOf(shell))
				for _, words := range programs {
					ran++
					for j := range words {
						words[j] = quote(words[j])
					}
					if !tells(reading.Operations, strings.Join(words, " "), words[0]) {
						t.Errorf("%q ran %s, but its operations are %q", commands[i], words, reading.Operations)
					}
				}
				spellings := reading.Operations
				for _, aliases := range reading.Aliases {
					spellings = append(spellings, aliases...)
				}
				files, _ := os.ReadDir(filepath.Join(dir, fmt.Sprint(i)))
				for _, file := range files {
					if !tells(spellings, "> "+quote(file.Name()), ">") {
						t.Errorf("%q wrote %q, but its operations are %q", commands[i], file.Name(), spellings)
					}
				}
			}
			if ran < cases/2 {
				t.Errorf("only %d programs ran", ran)
			}
		})
	}
}
