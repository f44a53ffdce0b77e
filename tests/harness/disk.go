package harness

import (
	"fmt"
	"os/exec"
	"strconv"
)

// FillDisk makes each of the process's writes to a file fail, as on a full disk, or ends that. It sets the
// process's file size limit.
func (p *Process) FillDisk(full bool) error {
	limit := "--fsize=unlimited:"
	if full {
		limit = "--fsize=0:"
	}
	if out, err := exec.Command("prlimit", "--pid", strconv.Itoa(p.PID()), limit).CombinedOutput(); err != nil {
		return fmt.Errorf("prlimit, of the package util-linux: %w: %s", err, out)
	}
	return nil
}
