// Package limits tries the stated limits on the built binaries, under a memory cap. `make test-limits` runs it.
package limits
