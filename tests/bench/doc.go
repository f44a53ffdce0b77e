// Package bench measures the built binaries. Each benchmark is one fixed experiment
// that prints a table; docs/performance.md has the commands and the results.
package bench
