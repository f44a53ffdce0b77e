// Package tests drives the built binaries as their users do: journeys, crash drills and benchmarks.
package tests
