//go:build !linux

package daemon

import "syscall"

// Only Linux has a parent-death signal.
func endWithParent(*syscall.SysProcAttr, syscall.Signal) {}
