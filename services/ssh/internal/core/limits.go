package core

import "time"

// Limits are the settings that tools follow.
type Limits struct {
	ExecTimeout    time.Duration
	MaxExecTimeout time.Duration
	MaxOutputBytes int
	ShellIdle      time.Duration
	ShellBuffer    int
	// AuditInput is InputHashOnly, InputFull or InputNone.
	AuditInput string
}
