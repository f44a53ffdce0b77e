// Package realmodel gives a real model a few database tasks through the built binaries.
// Its tests need the build tag realmodel; `make test-model` runs them.
package realmodel
