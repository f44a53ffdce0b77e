package sshd

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
)

const (
	ownUser = "sshtester"
	ownID   = 23456
)

var unshare = []string{"--mount", "--pid", "--fork", "--mount-proc"}

// isolated reports whether this process may give a server namespaces of its own.
var isolated = sync.OnceValue(func() bool {
	if os.Geteuid() != 0 {
		return false
	}
	trial := exec.Command("unshare", append(unshare, "mount", "-t", "tmpfs", "none", "/run")...)
	return trial.Run() == nil
})

// privateMounts gives the namespace its own accounts and login records.
const privateMounts = `set -e
mount --bind "$2/passwd" /etc/passwd
mount -t tmpfs none /var/log
mount -t tmpfs -o mode=755 none /run
mkdir -m 755 /run/sshd
set +e
`

// privateAccounts is the namespace's /etc/passwd. Its blanks are the home, and the name and id of the normal account.
const privateAccounts = `root:*:0:0::%[1]s:/bin/bash
sshd:*:65533:65534::/run/sshd:/bin/false
%[2]s:*:%[3]d:%[3]d::%[1]s:/bin/bash
`

func (s *Server) chooseAccount() error {
	if isolated() {
		s.User = ownUser
		s.UID = ownID
		s.GID = ownID
		if s.opts.Root {
			s.User = "root"
			s.UID = 0
			s.GID = 0
		}
		return s.write("passwd", fmt.Sprintf(privateAccounts, s.Home, ownUser, ownID))
	}
	account, err := user.LookupId(strconv.Itoa(os.Geteuid()))
	if os.Geteuid() == 0 && !s.opts.Root {
		// Of the accounts that the test packages bring, this one has a shell.
		account, err = user.Lookup("postgres")
		if err != nil {
			return errors.New("without namespaces, root needs a normal account to log in to: " +
				"install the package postgresql")
		}
	}
	if err != nil {
		return err
	}
	s.User = account.Username
	s.UID, _ = strconv.Atoi(account.Uid)
	s.GID, _ = strconv.Atoi(account.Gid)
	return nil
}

// command runs a script where the server belongs.
func (s *Server) command(script string, args ...string) (*exec.Cmd, error) {
	if isolated() {
		return exec.Command("unshare", append(append(unshare, "sh", "-c", privateMounts+script, "sh"), args...)...), nil
	}
	cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
	if os.Geteuid() != 0 {
		return cmd, nil
	}
	if !s.opts.Root {
		// Run by the account itself, sshd cannot read that its password is locked.
		return cmd, s.handOver(cmd)
	}
	return cmd, os.MkdirAll("/run/sshd", 0o755)
}

// handOver makes cmd run as the server's account, which gets the server's files.
func (s *Server) handOver(cmd *exec.Cmd) error {
	cmd.Dir = s.dir
	account := &syscall.Credential{Uid: uint32(s.UID), Gid: uint32(s.GID)}
	// sshd gives each terminal to this group, which some sandboxes do not do for it.
	if tty, err := user.LookupGroup("tty"); err == nil {
		gid, _ := strconv.Atoi(tty.Gid)
		account.Groups = []uint32{uint32(gid)}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account}
	paths, err := filepath.Glob(filepath.Join(s.dir, "host_key*"))
	if err != nil {
		return err
	}
	for _, path := range append(paths, s.dir) {
		if err := os.Chown(path, s.UID, s.GID); err != nil {
			return err
		}
	}
	return nil
}
