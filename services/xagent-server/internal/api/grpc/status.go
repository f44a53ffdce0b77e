package grpc

import (
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var kindCodes = map[core.Kind]codes.Code{
	core.Invalid:  codes.InvalidArgument,
	core.NotFound: codes.NotFound,
	core.Conflict: codes.AlreadyExists,
}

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
