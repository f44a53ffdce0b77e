package ilink

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"io"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
)

// The CDN's files are AES-128 in ECB mode with PKCS#7 padding. Both directions stream, a chunk at a time.
const chunkBytes = 32 << 10

var errDamaged = driver.Fail(platform.Refused, "file.damaged")

func cipherSize(plain int64) int64 { return (plain/aes.BlockSize + 1) * aes.BlockSize }

// fill reads until buf is full or r ends. Unlike io.ReadFull, it tells the end from a connection that was cut.
func fill(r io.Reader, buf []byte) (n int, ended bool, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	if err == io.EOF {
		return n, true, nil
	}
	return n, false, err
}

func eachBlock(data []byte, apply func(dst, src []byte)) {
	for i := 0; i < len(data); i += aes.BlockSize {
		apply(data[i:], data[i:])
	}
}

type encrypter struct {
	plain      io.Reader
	block      cipher.Block
	buf, ready []byte
	ended      bool
}

// newEncrypter takes a key of 16 bytes.
func newEncrypter(plain io.Reader, key []byte) io.Reader {
	block, _ := aes.NewCipher(key)
	return &encrypter{plain: plain, block: block, buf: make([]byte, chunkBytes, chunkBytes+aes.BlockSize)}
}

func (e *encrypter) Read(p []byte) (int, error) {
	if len(e.ready) == 0 {
		if e.ended {
			return 0, io.EOF
		}
		n, ended, err := fill(e.plain, e.buf)
		if err != nil {
			return 0, err
		}
		e.ready = e.buf[:n]
		e.ended = ended
		if ended {
			pad := aes.BlockSize - n%aes.BlockSize
			e.ready = append(e.ready, bytes.Repeat([]byte{byte(pad)}, pad)...)
		}
		eachBlock(e.ready, e.block.Encrypt)
	}
	n := copy(p, e.ready)
	e.ready = e.ready[n:]
	return n, nil
}

func decrypt(to io.Writer, from io.Reader, key []byte) error {
	block, err := aes.NewCipher(key)
	if err != nil {
		return err
	}
	// The last block of each chunk waits at the start of buf, since it may hold the padding.
	buf := make([]byte, chunkBytes)
	waiting := 0
	for {
		n, ended, err := fill(from, buf[waiting:])
		if err != nil {
			return err
		}
		n += waiting
		if n == 0 || n%aes.BlockSize != 0 {
			return errDamaged
		}
		eachBlock(buf[waiting:n], block.Decrypt)
		keep := aes.BlockSize
		if ended {
			keep = int(buf[n-1])
			if keep < 1 || keep > aes.BlockSize || bytes.Count(buf[n-keep:n], buf[n-1:n]) != keep {
				return errDamaged
			}
		}
		if _, err := to.Write(buf[:n-keep]); err != nil || ended {
			return err
		}
		waiting = copy(buf, buf[n-keep:n])
	}
}
