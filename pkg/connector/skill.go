package connector

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// skill is the files of a Skill, by path, with their manifest.
type skill struct {
	manifest protocol.SkillManifest
	files    map[string][]byte
}

func loadSkill(info Info) (*skill, error) {
	sk := &skill{manifest: protocol.SkillManifest{ID: protocol.SkillName(info.CardID)}, files: map[string][]byte{}}
	if info.Skill == nil {
		return sk, nil
	}
	var parts [][]byte
	err := fs.WalkDir(info.Skill, ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := fs.ReadFile(info.Skill, path)
		if err != nil {
			return err
		}
		path = strings.TrimPrefix(path, "skill/")
		sum := sha256.Sum256(data)
		sk.files[path] = data
		sk.manifest.Files = append(sk.manifest.Files, protocol.SkillFile{
			Path:   path,
			SHA256: hex.EncodeToString(sum[:]),
			Size:   int64(len(data)),
		})
		parts = append(parts, []byte(path), data)
		return nil
	})
	if err != nil {
		return nil, err
	}
	sk.manifest.Revision = digest(parts...)
	lines := strings.Split(strings.ReplaceAll(string(sk.files["SKILL.md"]), "\r", ""), "\n")
	nameLine := "name: " + sk.manifest.ID
	if !slices.Contains(lines, nameLine) {
		return nil, fmt.Errorf("the Skill needs a SKILL.md whose front matter has the line %q", nameLine)
	}
	return sk, nil
}
