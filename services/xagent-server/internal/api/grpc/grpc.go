// Package grpc is the adapter between the server and its Planner and Executor: in memory,
// or over the network with a shared token and optional TLS.
package grpc

import (
	"context"
	"crypto/tls"
	"fmt"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	// maxMessageBytes holds a long history with its images.
	maxMessageBytes = 64 << 20
	// windowBytes is fixed, which spares each call the pings that would measure a window.
	windowBytes = 4 << 20
)

// Server serves the Planner, the Executor or both.
type Server = grpc.Server

// NewServer returns a server that asks for the token, if there is one, and survives a handler's panic.
func NewServer(token secret.Value, tlsConfig *tls.Config, log *zap.Logger) *Server {
	g := guard{token: token, log: log}
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(windowBytes),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second}),
		grpc.UnaryInterceptor(g.unary),
		grpc.StreamInterceptor(g.stream),
	}
	if tlsConfig != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(tlsConfig)))
	}
	return grpc.NewServer(options...)
}

// guard stands before every handler.
type guard struct {
	token secret.Value
	log   *zap.Logger
}

func (g guard) unary(ctx context.Context, req any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (_ any, err error) {
	defer g.survive(&err)
	if err := g.checkToken(ctx); err != nil {
		return nil, err
	}
	return next(ctx, req)
}

func (g guard) stream(service any, s grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) (err error) {
	defer g.survive(&err)
	if err := g.checkToken(s.Context()); err != nil {
		return err
	}
	return next(service, s)
}

func (g guard) checkToken(ctx context.Context) error {
	header := strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), "")
	if g.token != "" && !g.token.Equal(strings.TrimPrefix(header, "Bearer ")) {
		return status.Error(codes.Unauthenticated, "the shared token (rpc_token) is wrong or missing")
	}
	return nil
}

// survive turns a panic into an error. It logs only the value's type, because the value may hold a secret.
func (g guard) survive(err *error) {
	if v := recover(); v != nil {
		g.log.Error("panic", zap.String("type", fmt.Sprintf("%T", v)), zap.Stack("stack"))
		*err = status.Error(codes.Internal, "the service failed; its log has the reason")
	}
}
