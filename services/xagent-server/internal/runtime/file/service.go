// Package file stores and opens the files of users.
package file

import (
	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Service is safe for concurrent use.
type Service struct {
	store    *storage.Store
	maxBytes int64
	uploads  *fair.Semaphore[core.UserID]
}

// NewService makes a Service.
func NewService(store *storage.Store, maxBytes int64) *Service {
	return &Service{store: store, maxBytes: maxBytes, uploads: fair.New[core.UserID](uploadLimits)}
}

// MaxBytes is the size of the largest file that a user may upload.
func (svc *Service) MaxBytes() int64 { return svc.maxBytes }
