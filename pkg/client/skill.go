package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/usertext"
)

const (
	maxSkillFiles = 256
	maxSkillBytes = 8 << 20
)

// MainSkillFile is the path of a Skill's main text.
const MainSkillFile = "SKILL.md"

// Skill downloads the whole of a connector's Skill, by path, or nothing. It leaves out
// scripts and paths outside the folder. A connector with no Skill gives an empty map.
func (c *Client) Skill(ctx context.Context, card *protocol.Card) (map[string]string, error) {
	if card.ProtocolVersion == protocol.Version {
		data, err := c.get(ctx, "skill.json", nil)
		if err == nil && len(data) > 0 {
			return c.skillFolder(ctx, data)
		}
		if err != nil && !notFound(err) {
			return nil, err
		}
	}
	data, err := c.get(ctx, "skill.md", nil)
	if err != nil && !notFound(err) {
		return nil, err
	}
	if len(data) == 0 {
		return map[string]string{}, nil
	}
	return map[string]string{MainSkillFile: text(data)}, nil
}

func (c *Client) skillFolder(ctx context.Context, manifestJSON []byte) (map[string]string, error) {
	var manifest protocol.SkillManifest
	if err := json.Unmarshal(usertext.Decode(manifestJSON), &manifest); err != nil {
		return nil, fmt.Errorf("skill.json is malformed: %w", err)
	}
	files, total := map[string]string{}, 0
	for i, f := range manifest.Files {
		if !protocol.SkillPathAllowed(f.Path) {
			continue
		}
		data, err := c.get(ctx, "skill/"+f.Path, nil)
		if err != nil {
			return nil, fmt.Errorf("the Skill's file %s: %w", f.Path, err)
		}
		total += len(data)
		if total > maxSkillBytes || i >= maxSkillFiles {
			return nil, fmt.Errorf("the Skill has more than %d files or %d MiB", maxSkillFiles, maxSkillBytes>>20)
		}
		if sum := sha256.Sum256(data); !strings.EqualFold(hex.EncodeToString(sum[:]), f.SHA256) {
			return nil, fmt.Errorf("the Skill's file %s does not match its sha256", f.Path)
		}
		files[f.Path] = text(data)
	}
	return files, nil
}

// text makes a file safe for a database and for gRPC, which refuse a NUL or broken UTF-8.
func text(data []byte) string {
	decoded := string(usertext.Decode(data))
	return strings.ToValidUTF8(strings.ReplaceAll(decoded, "\x00", ""), "\ufffd")
}

func notFound(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && e.Status == http.StatusNotFound
}
