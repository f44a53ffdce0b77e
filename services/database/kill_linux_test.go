package main

import (
	"bytes"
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
// The number of steps varies, as when a file must grow, so the series ends with a kill at the result.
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
	for step, atResult := 1, false; !atResult; step++ {
		_, err := k.process.call("db_query", "SELECT 1") // so that each call starts with a connection in the pool
		must(t, err)
		call := next()
		atResult = killAtStep(t, k.process.pid, step, func() { _ = k.invoke(call) })
		k.process.start()
		k.awaitEnd()
		undo := invocation(t, undoTool, undoOf{call.Context.CallID}, unbound)
		switch rows := k.rowsOf(k.tables...); {
		case rows == before && !atResult:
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
	t.Logf("%d kills left nothing, and %d the whole change", lost, survived)
	if lost < 3 || survived < 1 {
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

// killAtStep runs call, and kills a process as it enters a step. It reports whether the result came first,
// in which case the kill falls on that.
func killAtStep(t *testing.T, pid, step int, call func()) (atResult bool) {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	// The pidfd keeps the last signal from reaching another process that has got the same number.
	handle, err := os.FindProcess(pid)
	must(t, err)
	for thread, status := range stopThreads(t, pid) {
		resume(thread, status)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		call()
		_ = handle.Kill()
	}()
	defer func() { <-ended }()

	steps := 0
	killed := false
	inCall := map[int]bool{}
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil) // the process has a group of its own
		if errors.Is(err, unix.ECHILD) {
			break
		}
		if err != nil || !status.Stopped() || killed {
			continue
		}
		if status.StopSignal() == atSystemCall {
			inCall[thread] = !inCall[thread]
			if inCall[thread] {
				isStep, isResult := lookAtCall(pid, thread)
				atResult = isResult
				if isStep {
					steps++
				}
			}
		}
		killed = atResult || steps == step
		if killed {
			_ = handle.Kill()
			continue
		}
		resume(thread, status)
	}
	if !killed {
		t.Fatalf("step %d: the call ended without a result", step)
	}
	return atResult
}

const atSystemCall = unix.SIGTRAP | 0x80

// resume lets a thread go on to its next system call, with the signal that it was about to get.
func resume(thread int, status unix.WaitStatus) {
	signal := status.StopSignal()
	if isEvent := status>>16 != 0; isEvent || signal == atSystemCall {
		signal = 0
	}
	_ = unix.PtraceSyscall(thread, int(signal)) // a thread may be gone
}

// stopThreads traces all the threads of a process. It waits for each to stop, so that none starts another unseen.
func stopThreads(t *testing.T, pid int) map[int]unix.WaitStatus {
	stopped := map[int]unix.WaitStatus{}
	for more := true; more; {
		more = false
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
		must(t, err)
		for _, path := range threads {
			thread, _ := strconv.Atoi(filepath.Base(path))
			if _, known := stopped[thread]; !known {
				stopped[thread] = stopThread(t, thread)
				more = true
			}
		}
	}
	return stopped
}

func stopThread(t *testing.T, thread int) (status unix.WaitStatus) {
	must(t, unix.PtraceSeize(thread))
	must(t, unix.PtraceInterrupt(thread))
	_, err := unix.Wait4(thread, &status, unix.WALL, nil)
	for errors.Is(err, unix.EINTR) {
		_, err = unix.Wait4(thread, &status, unix.WALL, nil)
	}
	must(t, err)
	must(t, unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE))
	return status
}

var changing = regexp.MustCompile(`BEGIN|START TRANS|FOR UPDATE|INSERT INTO|DELETE FROM|UPDATE \S+ SET|COMMIT`)

// lookAtCall tells what the system call does that a thread is entering.
func lookAtCall(pid, thread int) (isStep, isResult bool) {
	// A thread reports its stop just before it sleeps, and until then its file may say only "running".
	text := []byte("running\n")
	for string(text) == "running\n" {
		text, _ = os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/syscall", pid, thread)) // a thread may be gone
	}
	var number, descriptor, length int
	var address uintptr
	if _, err := fmt.Sscanf(string(text), "%d 0x%x 0x%x 0x%x", &number, &descriptor, &address, &length); err != nil {
		return false, false
	}
	if number != unix.SYS_WRITE {
		return number == unix.SYS_FSYNC || number == unix.SYS_FDATASYNC, false
	}
	data := make([]byte, min(length, 1<<10))
	_, _ = unix.PtracePeekData(thread, address, data) // its last word may reach past the memory
	return changing.Match(data), bytes.Contains(data, []byte(`"rows_affected"`))
}
