package link

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// timer sleeps on a timer of the kernel. Go's own timers can be a millisecond late, which is half of a short delay.
type timer struct {
	descriptor int
	file       *os.File
}

func newTimer() (*timer, error) {
	descriptor, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return &timer{descriptor: descriptor, file: os.NewFile(uintptr(descriptor), "timer")}, nil
}

func (t *timer) sleep(d time.Duration) error {
	if d <= 0 {
		return nil
	}
	setting := unix.ItimerSpec{Value: unix.NsecToTimespec(d.Nanoseconds())}
	if err := unix.TimerfdSettime(t.descriptor, 0, &setting, nil); err != nil {
		return err
	}
	var expirations [8]byte
	_, err := t.file.Read(expirations[:])
	return err
}

func (t *timer) close() { _ = t.file.Close() }
