package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// A step is a system call that makes a file durable, tells a server to begin, lock, write or commit, or sends the
// result. The test traces the real process, and kills it as it enters the first step, then the second, and so on.
func TestAKillLeavesTheWholeChangeWithItsUndoOrNothing(t *testing.T) {
	t.Parallel()
	binary := build(t)
	for _, engine := range []string{pg, maria, lite} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			d := newTarget(t, engine)
			plain := by(d, "tls_mode: disable", "tls_mode: disable", "")
			k := &killer{target: d, tables: d.withFamily(), process: d.startProcess(binary, "", plain)}
			change := listOf("DELETE FROM t WHERE id = 1", "INSERT INTO note VALUES (8, 2)")
			before := k.rowsOf(k.tables...)
			undoID := k.succeed(executeTool, change)
			after := k.rowsOf(k.tables...)
			k.succeed(undoTool, undoOf{undoID})

			k.atEachStep(t, before, after, func() protocol.Invoke {
				return invocation(t, executeTool, change, unbound)
			})

			undoID = k.succeed(executeTool, change)
			k.atEachStep(t, after, before, func() protocol.Invoke {
				if k.lastUndo != "" { // the last undo got through, and was undone in turn
					undoID = k.lastUndo
				}
				return invocation(t, undoTool, undoOf{undoID}, unbound)
			})
		})
	}
}

type killer struct {
	*target
	process *process
	tables  []string
	// lastUndo is the id of the call that took back the last change that survived a kill.
	lastUndo string
}

func (k *killer) invoke(call protocol.Invoke) error {
	_, err := k.process.link.Invoke(k.t.Context(), k.process.channel, "db", call)
	return err
}

// succeed returns the call's id, which is its undo_id.
func (k *killer) succeed(toolID string, a any) string {
	k.t.Helper()
	call := invocation(k.t, toolID, a, unbound)
	must(k.t, k.invoke(call))
	return call.Context.CallID
}

// atEachStep leaves the tables as they were before.
func (k *killer) atEachStep(t *testing.T, before, after string, next func() protocol.Invoke) {
	k.lastUndo = ""
	lost, survived := 0, 0
	for step, killed := 1, true; killed; step++ {
		_, err := k.process.call("db_query", "SELECT 1") // so that each call starts with a connection in the pool
		must(t, err)
		call := next()
		killed = killAtStep(t, k.process.pid, step, func() { _ = k.invoke(call) })
		k.process.start()
		k.awaitEnd()
		undo := invocation(t, undoTool, undoOf{call.Context.CallID}, unbound)
		switch rows := k.rowsOf(k.tables...); {
		case rows == before && killed:
			lost++
			if k.invoke(undo) == nil {
				t.Fatalf("step %d: a change that did not happen was undone", step)
			}
		case rows == after:
			survived++
			if err := k.invoke(undo); err != nil {
				t.Fatalf("step %d: the change has no undo: %v", step, err)
			}
			k.lastUndo = undo.Context.CallID
		default:
			t.Fatalf("step %d left\n%s", step, rows)
		}
		wantText(t, fmt.Sprint("after step ", step), k.rowsOf(k.tables...), before)
	}
	t.Logf("%d kills left nothing, and %d the whole change", lost, survived-1)
	if lost < 3 || survived < 2 {
		t.Error("the kills did not fall on both sides of the commit")
	}
}

// awaitEnd waits until the server has finished with the transaction of a client that was killed. One that may yet
// commit has changed or locked a row of t or of note.
func (k *killer) awaitEnd() {
	if k.engine == lite {
		return
	}
	k.exec("SELECT * FROM t FOR UPDATE; SELECT * FROM note FOR UPDATE")
}

// killAtStep runs call, and kills a process as it enters a step, or else afterwards. It reports whether the step came.
func killAtStep(t *testing.T, pid, step int, call func()) bool {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	traceThreads(t, pid)
	// The pidfd keeps the last signal from reaching another process that has got the same number.
	handle, err := os.FindProcess(pid)
	must(t, err)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		call()
		_ = handle.Kill()
	}()
	defer func() { <-ended }()

	steps := 0
	inCall := map[int]bool{}
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil) // the process has a group of its own
		if errors.Is(err, unix.ECHILD) {
			return steps >= step
		}
		if err != nil || !status.Stopped() {
			continue
		}
		signal := status.StopSignal()
		switch {
		case signal == unix.SIGTRAP|0x80:
			signal = 0
			inCall[thread] = !inCall[thread]
			if inCall[thread] && isStep(pid, thread) {
				steps++
			}
		case status>>16 != 0: // an event of the tracing, and no signal
			signal = 0
			_ = unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE)
		}
		if steps >= step {
			_ = handle.Kill()
			continue
		}
		_ = unix.PtraceSyscall(thread, int(signal)) // a thread may be gone
	}
}

// traceThreads stops all the threads of a process, also those that start meanwhile.
func traceThreads(t *testing.T, pid int) {
	traced := map[int]bool{}
	for more := true; more; {
		more = false
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
		must(t, err)
		for _, path := range threads {
			thread, _ := strconv.Atoi(filepath.Base(path))
			if !traced[thread] {
				must(t, unix.PtraceSeize(thread))
				must(t, unix.PtraceInterrupt(thread))
				traced[thread], more = true, true
			}
		}
	}
}

var changing = regexp.MustCompile(
	`BEGIN|START TRANS|FOR UPDATE|INSERT INTO|DELETE FROM|UPDATE \S+ SET|COMMIT|rows_affected`)

// isStep looks at the system call that a thread is entering.
func isStep(pid, thread int) bool {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/syscall", pid, thread)) // a thread may be gone
	var number, descriptor, length int
	var address uintptr
	if _, err := fmt.Sscanf(string(text), "%d 0x%x 0x%x 0x%x", &number, &descriptor, &address, &length); err != nil {
		return false
	}
	if number != unix.SYS_WRITE {
		return number == unix.SYS_FSYNC || number == unix.SYS_FDATASYNC
	}
	data := make([]byte, min(length, 1<<10))
	_, err := unix.PtracePeekData(thread, address, data)
	return err == nil && changing.Match(data)
}
