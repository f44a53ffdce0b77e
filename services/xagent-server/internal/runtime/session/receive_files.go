package session

import (
	"context"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
)

// filesInBudget says how many files of the largest size one message may bring.
const filesInBudget = 4

// fetchFiles downloads a message's files. One that cannot be had never costs the text: a line says what is missing.
func (svc *Service) fetchFiles(ctx context.Context, in *inbound) error {
	owner := in.trigger.Owner
	budget := filesInBudget * svc.maxFileBytes
	for i, f := range in.Files {
		limit := min(budget, svc.maxFileBytes)
		if i >= core.MaxMessageFiles {
			limit = -1 // not even an empty file fits
		}
		upload, err := svc.fleet.Download(ctx, owner.ID, in.connector.Client, f, limit)
		switch {
		case fleet.IsFinal(err):
			in.fileMissing = true
			line := texts.In(owner.Language, "message.file_not_received", core.Clip(f.Name, maxNameBytes), err)
			in.trigger.Text = strings.TrimSpace(in.trigger.Text + "\n\n" + line)
		case err != nil:
			return protocol.Busyf("the message's file could not be fetched: %v", err)
		default:
			budget -= upload.Size
			in.uploads = append(in.uploads, upload)
		}
	}
	return nil
}

func (in *inbound) closeUploads() {
	for _, upload := range in.uploads {
		upload.Close()
	}
}
