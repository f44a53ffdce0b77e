package egress

import (
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"slices"
)

// The numbers of SOCKS5, from RFC 1928.
const (
	socksVersion     = 5
	noAuthentication = 0
	commandConnect   = 1

	addressIPv4 = 1
	addressName = 3
	addressIPv6 = 4

	replySucceeded  = 0
	replyNotAllowed = 2
)

var errNotSOCKS = errors.New("not a SOCKS5 connect request")

// readRequest takes a SOCKS5 greeting and its CONNECT request.
func readRequest(conn io.ReadWriter) (host string, port uint16, err error) {
	if err := greet(conn); err != nil {
		return "", 0, err
	}
	var request struct{ Version, Command, Reserved, AddressType byte }
	if err := binary.Read(conn, binary.BigEndian, &request); err != nil {
		return "", 0, err
	}
	if request.Version != socksVersion || request.Command != commandConnect {
		return "", 0, errNotSOCKS
	}
	host, err = readHost(conn, request.AddressType)
	if err != nil {
		return "", 0, err
	}
	if host == "" {
		return "", 0, errNotSOCKS
	}
	err = binary.Read(conn, binary.BigEndian, &port)
	return host, port, err
}

func greet(conn io.ReadWriter) error {
	version, err := readBytes(conn, 1)
	if err != nil {
		return err
	}
	if version[0] != socksVersion {
		return errNotSOCKS
	}
	methods, err := readCounted(conn)
	if err != nil {
		return err
	}
	if !slices.Contains(methods, noAuthentication) {
		return errNotSOCKS
	}
	_, err = conn.Write([]byte{socksVersion, noAuthentication})
	return err
}

func readHost(conn io.Reader, addressType byte) (string, error) {
	switch addressType {
	case addressIPv4:
		return readAddress(conn, 4)
	case addressIPv6:
		return readAddress(conn, 16)
	case addressName:
		name, err := readCounted(conn)
		return string(name), err
	}
	return "", errNotSOCKS
}

func readAddress(conn io.Reader, size int) (string, error) {
	data, err := readBytes(conn, size)
	if err != nil {
		return "", err
	}
	addr, _ := netip.AddrFromSlice(data) // both sizes are valid
	return addr.String(), nil
}

// readCounted reads a byte that is a length, and then that many bytes.
func readCounted(conn io.Reader) ([]byte, error) {
	length, err := readBytes(conn, 1)
	if err != nil {
		return nil, err
	}
	return readBytes(conn, int(length[0]))
}

func readBytes(conn io.Reader, count int) ([]byte, error) {
	data := make([]byte, count)
	_, err := io.ReadFull(conn, data)
	return data, err
}

// reply answers a request, with a bound address and port of zero. A broken connection shows at its next use.
func reply(conn io.Writer, code byte) {
	_, _ = conn.Write([]byte{socksVersion, code, 0, addressIPv4, 0, 0, 0, 0, 0, 0})
}
