//go:build unix

package mcp

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
)

const benchBody = `{"jsonrpc":"2.0","id":1,"method":"tools/call",` +
	`"params":{"name":"db_query","arguments":{"sql":"SELECT 1"}}}`

// benchRow has the shape of a row of the wide table in tests/bench.
const benchRow = `[123,861,"customer 123","202cb962ac59075b964b07152d234b70",` +
	`"153.75",false,"2025-01-06T03:00:00Z",41.5]`

// BenchmarkCall measures this layer alone, with the shortcut for plain calls and without it.
func BenchmarkCall(b *testing.B) {
	for _, rows := range []int{1, 500} {
		result := []byte(`{"rows":[` + strings.Repeat(benchRow+",", rows-1) + benchRow + `]}`)
		h := outcomes()
		h.execute = func(context.Context, core.User, call.Direct) (core.Call, error) {
			return core.Call{Status: core.CallOK, Result: result}, nil
		}
		b.Run(fmt.Sprintf("rows=%d/plain", rows), func(b *testing.B) { measure(b, h.serve) })
		b.Run(fmt.Sprintf("rows=%d/sdk", rows), func(b *testing.B) {
			measure(b, func(w http.ResponseWriter, c caller) { h.serveBySDK(w, c, []byte(benchBody)) })
		})
	}
}

// measure also reports the CPU time of a call, which counts the garbage collector and not other programs.
func measure(b *testing.B, serve func(http.ResponseWriter, caller)) {
	b.ReportAllocs()
	before := cpuTime(b)
	for b.Loop() {
		w := httptest.NewRecorder()
		serve(w, caller{r: post(benchBody, "2025-06-18", "")})
		if w.Code != http.StatusOK {
			b.Fatalf("got %d %s", w.Code, w.Body)
		}
	}
	b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N), "cpu-ns/op")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
