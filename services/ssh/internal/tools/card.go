package tools

import (
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
)

// Tools lists the tools for the Card.
func (s *Set) Tools() []tool.Tool {
	return []tool.Tool{
		tool.New(tool.Spec{
			ID:          "ssh_list",
			Title:       core.Texts.English("tool.list.title"),
			Description: core.Texts.English("tool.list.description"),
			Effect:      protocol.EffectRead,
			ChannelWide: true,
			Listing:     "resources",
		}, s.list),
		tool.Describable(tool.New(tool.Spec{
			ID:          "ssh_exec",
			Title:       core.Texts.English("tool.exec.title"),
			Description: core.Texts.English("tool.exec.description"),
			Effect:      protocol.EffectExec,
			Plain:       []string{protocol.ArgResourceKey, "timeout_seconds"},
		}, s.exec), describeExec),
		tool.New(tool.Spec{
			ID:          "ssh_shell_open",
			Title:       core.Texts.English("tool.shell_open.title"),
			Description: core.Texts.English("tool.shell_open.description"),
			Effect:      protocol.EffectExec,
		}, s.openShell),
		tool.Describable(tool.New(tool.Spec{
			ID:          "ssh_shell_write",
			Title:       core.Texts.English("tool.shell_write.title"),
			Description: core.Texts.English("tool.shell_write.description"),
			Effect:      protocol.EffectExec,
			Plain:       []string{protocol.ArgResourceKey, "shell_id"},
		}, s.writeShell), s.describeWrite),
		tool.New(tool.Spec{
			ID:          "ssh_shell_read",
			Title:       core.Texts.English("tool.shell_read.title"),
			Description: core.Texts.English("tool.shell_read.description"),
			Effect:      protocol.EffectRead,
		}, s.readShell),
		tool.New(tool.Spec{
			ID:          "ssh_shell_signal",
			Title:       core.Texts.English("tool.shell_signal.title"),
			Description: core.Texts.English("tool.shell_signal.description"),
			Effect:      protocol.EffectExec,
		}, s.signalShell),
		tool.New(tool.Spec{
			ID:          "ssh_shell_resize",
			Title:       core.Texts.English("tool.shell_resize.title"),
			Description: core.Texts.English("tool.shell_resize.description"),
			Effect:      protocol.EffectRead,
		}, s.resizeShell),
		tool.New(tool.Spec{
			ID:          "ssh_shell_close",
			Title:       core.Texts.English("tool.shell_close.title"),
			Description: core.Texts.English("tool.shell_close.description"),
			Effect:      protocol.EffectRead,
		}, s.closeShell),
		tool.New(tool.Spec{
			ID:          "ssh_upload",
			Title:       core.Texts.English("tool.upload.title"),
			Description: core.Texts.English("tool.upload.description"),
			Effect:      protocol.EffectWrite,
		}, s.upload),
		tool.New(tool.Spec{
			ID:          "ssh_download",
			Title:       core.Texts.English("tool.download.title"),
			Description: core.Texts.English("tool.download.description"),
			Effect:      protocol.EffectRead,
		}, s.download),
	}
}
