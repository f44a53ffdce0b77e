package web

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on the fake clock of synctest, over a pipe, so they check the real limits to the second.

// pipeListener accepts one end of a pipe, once.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	conn, open := <-l
	if !open {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (l pipeListener) Close() error   { return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// exchange is one connection to a paced handler.
type exchange struct {
	client net.Conn
	began  time.Time
	// handled gets the error of each call of the handler.
	handled chan error
	// closed is closed when the server has closed the connection.
	closed chan struct{}
}

// begin sends the head of a request whose body has the given length.
func begin(t *testing.T, length int, handle func(http.ResponseWriter, *http.Request) error) *exchange {
	client, accepted := net.Pipe()
	t.Cleanup(func() { _ = client.Close() })
	e := &exchange{client: client, began: time.Now(), handled: make(chan error, 2), closed: make(chan struct{})}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { e.handled <- handle(w, r) })
	server := &http.Server{Handler: Options{}.Paced(handler)}
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(e.closed)
		}
	}
	listener := make(pipeListener, 1)
	listener <- accepted
	close(listener)
	_ = server.Serve(listener) // it returns once it has accepted the pipe
	e.sendHead(length)
	return e
}

func (e *exchange) sendHead(length int) {
	fmt.Fprintf(e.client, "POST / HTTP/1.1\r\nHost: pipe\r\nContent-Length: %d\r\n\r\n", length)
}

// every repeats a step of the client until it fails.
func (e *exchange) every(t *testing.T, gap time.Duration, step func() error) {
	go func() {
		for step() == nil {
			select {
			case <-time.After(gap):
			case <-t.Context().Done():
				return
			}
		}
	}()
}

func (e *exchange) sendByte() error {
	_, err := e.client.Write([]byte("x"))
	return err
}

func (e *exchange) takePiece() error {
	_, err := io.CopyN(io.Discard, e.client, pieceBytes)
	return err
}

func (e *exchange) wantTimeout(t *testing.T, after time.Duration) {
	t.Helper()
	err := <-e.handled
	if waited := time.Since(e.began); !errors.Is(err, os.ErrDeadlineExceeded) || waited != after {
		t.Errorf("the handler ended after %v with %v, want a timeout after %v", waited, err, after)
	}
}

func readBody(_ http.ResponseWriter, r *http.Request) error {
	_, err := io.Copy(io.Discard, r.Body)
	return err
}

func readUpload(w http.ResponseWriter, r *http.Request) error {
	ExpectFiles(r)
	return readBody(w, r)
}

// writeAnswer writes all its bytes in one call.
func writeAnswer(pieces int) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, _ *http.Request) error {
		_, err := w.Write(make([]byte, pieces*pieceBytes))
		return err
	}
}

func TestASlowBodyEnds(t *testing.T) {
	for name, c := range map[string]struct {
		handle     func(http.ResponseWriter, *http.Request) error
		gap, after time.Duration
	}{
		"a body that stalls":      {readBody, time.Hour, 30 * time.Second},
		"an upload that stalls":   {readUpload, time.Hour, 30 * time.Second},
		"a body that trickles":    {readBody, 29 * time.Second, time.Minute},
		"an upload that trickles": {readUpload, 29 * time.Second, 10 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := begin(t, 1000, c.handle)
				e.every(t, c.gap, e.sendByte)
				e.wantTimeout(t, c.after)
				_, _ = io.Copy(io.Discard, e.client)
				if waited := time.Since(e.began); waited > c.after+time.Second {
					t.Errorf("the connection stayed open for %v", waited)
				}
			})
		})
	}
}

func TestASlowReaderIsDropped(t *testing.T) {
	for name, c := range map[string]struct{ gap, after time.Duration }{
		"it stalls":   {time.Hour, 30 * time.Second},
		"it trickles": {29 * time.Second, 30 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := begin(t, 0, writeAnswer(100))
				e.every(t, c.gap, e.takePiece)
				e.wantTimeout(t, c.after)
				<-e.closed
			})
		})
	}
}

func TestAStreamThatIsNotReadEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := begin(t, 0, func(w http.ResponseWriter, _ *http.Request) error {
			return http.NewResponseController(w).Flush()
		})
		e.wantTimeout(t, 30*time.Second)
		<-e.closed
	})
}

func TestAClientCannotHoldTheConnectionAfterTheHandler(t *testing.T) {
	for name, unsent := range map[string]int{"with a body that it never sends": 1000, "by not reading": 0} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := begin(t, unsent, func(w http.ResponseWriter, _ *http.Request) error {
					w.WriteHeader(http.StatusUnauthorized)
					return nil
				})
				<-e.closed
				if waited := time.Since(e.began); waited > 31*time.Second {
					t.Errorf("the connection stayed open for %v", waited)
				}
			})
		})
	}
}

func TestTheServersOwnTimeDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := begin(t, 1, func(w http.ResponseWriter, r *http.Request) error {
			time.Sleep(time.Hour)
			for range 2 { // the second time, the body is at its end
				if err := readBody(w, r); err != nil {
					return err
				}
			}
			for range 2 {
				time.Sleep(time.Hour)
				fmt.Fprint(w, "event ")
				if err := http.NewResponseController(w).Flush(); err != nil {
					return err
				}
			}
			return r.Context().Err()
		})
		answers := bufio.NewReader(e.client)
		e.wantEvents(t, answers)
		time.Sleep(time.Hour)
		e.sendHead(1) // no deadline is left over for the next request
		e.wantEvents(t, answers)
	})
}

func (e *exchange) wantEvents(t *testing.T, answers *bufio.Reader) {
	t.Helper()
	if err := e.sendByte(); err != nil {
		t.Fatal(err)
	}
	answer, err := http.ReadResponse(answers, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if text, err := io.ReadAll(answer.Body); err != nil || string(text) != "event event " {
		t.Errorf("got %q, %v", text, err)
	}
	if err := <-e.handled; err != nil {
		t.Errorf("the handler failed: %v", err)
	}
}
