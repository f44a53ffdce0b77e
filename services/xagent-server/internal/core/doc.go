// Package core holds the server's plain types and rules: users, sessions, calls,
// approvals and policy. It does no I/O, and every other layer may import it.
//
// Times are Unix milliseconds, as on the wire and in the store.
package core
