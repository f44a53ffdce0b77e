package grpc

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/test/bufconn"
)

const inMemoryBufferBytes = 256 << 10

// Conn reaches a Server.
type Conn = grpc.ClientConn

// InMemory serves s, whose services are registered, inside this process.
func InMemory(s *Server) (*Conn, error) {
	listener := bufconn.Listen(inMemoryBufferBytes)
	go func() { _ = s.Serve(listener) }() // it ends with s.Stop
	dialer := func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }
	return newConn("passthrough:///memory",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithContextDialer(dialer),
	)
}

// Dial prepares a connection to host:port, or, with TLS, to tls://host:port. CAFile replaces the system's roots.
func Dial(address string, token secret.Value, caFile string) (*Conn, error) {
	address, useTLS := strings.CutPrefix(address, "tls://")
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, errors.New("a service's address is host:port, or tls://host:port")
	}
	transport := insecure.NewCredentials()
	if useTLS {
		roots, err := loadRoots(caFile)
		if err != nil {
			return nil, err
		}
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots})
	}
	pauses := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 2 * time.Second}
	return newConn(address,
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(bearer(token)),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig":[{"round_robin":{}}]}`),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 4 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{MinConnectTimeout: 5 * time.Second, Backoff: pauses}),
	)
}

// loadRoots returns nil, which stands for the system's roots, if there is no file.
func loadRoots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate", caFile)
	}
	return roots, nil
}

func newConn(target string, options ...grpc.DialOption) (*Conn, error) {
	options = append(options,
		grpc.WithStaticStreamWindowSize(windowBytes),
		grpc.WithStaticConnWindowSize(windowBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)),
	)
	return grpc.NewClient(target, options...)
}

type bearer secret.Value

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
