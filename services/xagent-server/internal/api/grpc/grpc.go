// Package grpc connects the server to its Planner and Executor over gRPC: in memory,
// or over the network with a shared token and optional TLS.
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

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"go.uber.org/zap"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
)

const (
	// maxMessageBytes holds a long history with its images.
	maxMessageBytes = 64 << 20
	window          = 4 << 20
	// streamWorkers keep their grown stacks from call to call. They are no limit: further calls get new goroutines.
	streamWorkers = 16
)

// The usual pool has no size between 32 KiB and 1 MiB, and clears the whole buffer for each message.
func init() {
	pool, _ := mem.NewBinaryTieredBufferPool(8, 12, 14, 15, 16, 17, 18, 19, 20) // it fails only for an exponent above a word's size
	experimental.SetDefaultBufferPool(pool)
}

// NewServer returns a server that asks for the token, if there is one, and survives a handler's panic.
func NewServer(token secret.Value, tlsConfig *tls.Config, log *zap.Logger) *grpc.Server {
	guard := func(ctx context.Context, handle func() error) (err error) {
		defer func() {
			if v := recover(); v != nil {
				log.Error("panic", zap.String("type", fmt.Sprintf("%T", v)), zap.Stack("stack"))
				err = status.Error(codes.Internal, "the service failed; its log has the reason")
			}
		}()
		if token != "" && !token.Equal(strings.TrimPrefix(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ""), "Bearer ")) {
			return status.Error(codes.Unauthenticated, "the shared token (rpc_token) is wrong or missing")
		}
		return handle()
	}
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxMessageBytes), grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second}),
		grpc.UnaryInterceptor(func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (resp any, err error) {
			err = guard(ctx, func() error { resp, err = next(ctx, req); return err })
			return resp, err
		}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
			return guard(stream.Context(), func() error { return next(service, stream) })
		}),
	}
	if tlsConfig != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(tlsConfig)))
	}
	return grpc.NewServer(options...)
}

func dial(target string, transport credentials.TransportCredentials, more ...grpc.DialOption) (*grpc.ClientConn, error) {
	return grpc.NewClient(target, append(more, grpc.WithTransportCredentials(transport), grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)))...)
}

// InMemory serves s, whose services are registered, inside this process.
func InMemory(s *grpc.Server) (*grpc.ClientConn, error) {
	listener := bufconn.Listen(256 << 10)
	go func() { _ = s.Serve(listener) }() // it ends with s.Stop
	return dial("passthrough:///memory", insecure.NewCredentials(), grpc.WithNoProxy(),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
}

// Dial prepares a connection to host:port, or, with TLS, to tls://host:port. CAFile replaces the system's roots.
func Dial(address string, token secret.Value, caFile string) (*grpc.ClientConn, error) {
	address, useTLS := strings.CutPrefix(address, "tls://")
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, errors.New("a service's address is host:port, or tls://host:port")
	}
	transport := insecure.NewCredentials()
	if useTLS {
		config := &tls.Config{MinVersion: tls.VersionTLS12}
		if caFile != "" {
			pem, err := os.ReadFile(caFile)
			if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
				return nil, errors.Join(err, fmt.Errorf("%s holds no certificate", caFile))
			}
		}
		transport = credentials.NewTLS(config)
	}
	return dial(address, transport, grpc.WithPerRPCCredentials(bearer(token)),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig":[{"round_robin":{}}]}`),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 4 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{MinConnectTimeout: 5 * time.Second,
			Backoff: backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 2 * time.Second}}))
}

type bearer secret.Value

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }

var kindCodes = map[core.Kind]codes.Code{core.Invalid: codes.InvalidArgument, core.NotFound: codes.NotFound, core.Conflict: codes.AlreadyExists}

// toStatus keeps an error's safe half for the caller.
func toStatus(err error) error {
	shown := core.Shown(err)
	code, ok := kindCodes[shown.Kind]
	if !ok {
		return status.Error(codes.Unavailable, "the Executor cannot finish the call now")
	}
	plain := status.New(code, shown.Error())
	coded, err := plain.WithDetails(&errdetails.ErrorInfo{Reason: string(shown.Code)})
	if err != nil {
		return plain.Err()
	}
	return coded.Err()
}

// refusalOf restores an error's code. Arguments do not travel, so a text that has blanks comes back finished.
func refusalOf(kind core.Kind, s *status.Status) error {
	for _, detail := range s.Details() {
		info, ok := detail.(*errdetails.ErrorInfo)
		if ok && texts.English(locale.Code(info.GetReason())) == s.Message() {
			return core.NewError(kind, locale.Code(info.GetReason()))
		}
	}
	return core.NewError(kind, "server.rpc_refused", texts.Finished(s.Message()))
}

// fromStatus reverses toStatus. It drops the transport's own text, which holds addresses.
func fromStatus(err error) error {
	s := status.Convert(err)
	for kind, code := range kindCodes {
		if s.Code() == code {
			return refusalOf(kind, s)
		}
	}
	if s.Code() == codes.Unauthenticated {
		return core.NewError(core.Unavailable, "server.rpc_token_refused")
	}
	return core.NewError(core.Unavailable, "server.rpc_no_answer", s.Code())
}

// Server serves the Planner, the Executor or both.
type Server = grpc.Server

// Conn reaches a Server.
type Conn = grpc.ClientConn
