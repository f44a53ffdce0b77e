package lark

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/xagent-fleet/xagent/services/feishu/internal/driver"
)

const (
	controlFrame = 0
	dataFrame    = 1

	// An event may come in parts, which wait partLife for the rest.
	maxEventBytes   = 16 << 20
	maxParts        = 1024
	maxPartedEvents = 64
	partLife        = time.Minute
)

var errBadFrame = driver.Texts.Error("socket.bad_frame")

// frame is a message of the long connection, in proto2.
type frame struct {
	seqID, logID, service, method uint64 // fields 1 to 4, required
	headers                       []header
	encoding, payloadType         string
	payload                       []byte
	newLogID                      string
}

type header struct{ key, value string }

func (f frame) header(key string) string {
	if i := slices.IndexFunc(f.headers, func(h header) bool { return h.key == key }); i >= 0 {
		return f.headers[i].value
	}
	return ""
}

func (f frame) encode() (b []byte) {
	text := func(b []byte, n protowire.Number, s string) []byte {
		return protowire.AppendString(protowire.AppendTag(b, n, protowire.BytesType), s)
	}
	for i, v := range []uint64{f.seqID, f.logID, f.service, f.method} {
		b = protowire.AppendVarint(protowire.AppendTag(b, protowire.Number(i+1), protowire.VarintType), v)
	}
	for _, h := range f.headers {
		b = text(b, 5, string(text(text(nil, 1, h.key), 2, h.value)))
	}
	for i, s := range []string{f.encoding, f.payloadType, string(f.payload), f.newLogID} {
		b = text(b, protowire.Number(i+6), s)
	}
	return b
}

func decodeFrame(data []byte) (frame, error) {
	var f frame
	var headers [][]byte
	varints := map[protowire.Number]*uint64{1: &f.seqID, 2: &f.logID, 3: &f.service, 4: &f.method}
	err := readFields(data, varints, func(n protowire.Number, v []byte) {
		switch n {
		case 5:
			headers = append(headers, v)
		case 6:
			f.encoding = string(v)
		case 7:
			f.payloadType = string(v)
		case 8:
			f.payload = v
		case 9:
			f.newLogID = string(v)
		}
	})
	if err != nil {
		return f, err
	}
	for _, raw := range headers {
		h, err := decodeHeader(raw)
		if err != nil {
			return f, err
		}
		f.headers = append(f.headers, h)
	}
	return f, nil
}

func decodeHeader(data []byte) (header, error) {
	var h header
	err := readFields(data, nil, func(n protowire.Number, v []byte) {
		switch n {
		case 1:
			h.key = string(v)
		case 2:
			h.value = string(v)
		}
	})
	return h, err
}

// readFields stores the varints that it is given a place for, visits all bytes, and skips the rest.
func readFields(data []byte, varints map[protowire.Number]*uint64, visit func(protowire.Number, []byte)) error {
	for len(data) > 0 {
		n, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return errBadFrame
		}
		_, _, tagSize := protowire.ConsumeTag(data)
		switch {
		case kind == protowire.VarintType && varints[n] != nil:
			*varints[n], _ = protowire.ConsumeVarint(data[tagSize:])
		case kind == protowire.BytesType:
			v, _ := protowire.ConsumeBytes(data[tagSize:])
			visit(n, v)
		}
		data = data[size:]
	}
	return nil
}

// joiner puts events together from their frames, by frame id. What it drops is not acked, so it comes again.
type joiner map[string]*parted

type parted struct {
	parts   [][]byte
	size    int
	missing int
	began   time.Time
}

// add returns the event that f completes, if it does.
func (j joiner) add(f frame) (event []byte, whole bool) {
	sum, _ := strconv.Atoi(f.header("sum"))
	if sum <= 1 {
		return f.payload, true
	}
	maps.DeleteFunc(j, func(_ string, p *parted) bool { return time.Since(p.began) > partLife })
	id := f.header("message_id")
	held := len(f.payload)
	for _, p := range j {
		held += p.size
	}
	seq, err := strconv.Atoi(f.header("seq"))
	malformed := err != nil || seq < 0 || seq >= sum
	tooMuch := sum > maxParts || held > maxEventBytes || (j[id] == nil && len(j) >= maxPartedEvents)
	if malformed || tooMuch {
		return nil, false
	}
	p := j[id]
	if p == nil || len(p.parts) != sum {
		p = &parted{parts: make([][]byte, sum), missing: sum, began: time.Now()}
		j[id] = p
	}
	if p.parts[seq] == nil {
		p.parts[seq] = append([]byte{}, f.payload...)
		p.size += len(f.payload)
		p.missing--
	}
	if p.missing > 0 {
		return nil, false
	}
	delete(j, id)
	return slices.Concat(p.parts...), true
}
