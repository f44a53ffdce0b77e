package conformance

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/pkg/usertext"
	"go.yaml.in/yaml/v3"
)

const (
	maxBody = 4 << 20
	// A shorter key may be a part of an ordinary word.
	minKeyLength = 8
	uploads      = "files/uploads"
)

func bearer(key secret.Value) http.Header {
	if key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + key.Reveal()}}
}

// fetch asks a route. An upload is posted with no file in it.
func (r *run) fetch(ctx context.Context, path string, key secret.Value) (status int, body []byte, err error) {
	method := http.MethodGet
	if path == uploads {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, r.client.URL(path).String(), nil)
	if err != nil {
		return 0, nil, err
	}
	req.Header = bearer(key)
	res, err := r.http.Do(req)
	if err != nil {
		return 0, nil, fmt.Errorf("/%s cannot be read: %s", path, secret.Reason(err))
	}
	defer res.Body.Close()
	body, err = io.ReadAll(io.LimitReader(res.Body, maxBody+1))
	switch {
	case err != nil:
		return 0, nil, fmt.Errorf("/%s cannot be read: %s", path, secret.Reason(err))
	case len(body) > maxBody:
		return 0, nil, fmt.Errorf("/%s is larger than %d MiB", path, maxBody>>20)
	}
	return res.StatusCode, body, nil
}

// public reads a route without the key. An optional one that is absent gives nil.
func (r *run) public(ctx context.Context, path string, optional bool) ([]byte, error) {
	status, body, err := r.fetch(ctx, path, "")
	switch {
	case err != nil || status == http.StatusOK:
		return body, err
	case optional && (status == http.StatusNoContent || status == http.StatusNotFound):
		return nil, nil
	}
	return nil, fmt.Errorf("/%s answered HTTP %d to a request without a key", path, status)
}

// document is public for a route that holds text.
func (r *run) document(ctx context.Context, path string, optional bool) ([]byte, error) {
	body, err := r.public(ctx, path, optional)
	return usertext.Decode(body), err
}

func (r *run) checkCard(ctx context.Context) error {
	body, err := r.document(ctx, "connector-card.json", false)
	if err != nil {
		return err
	}
	card, err := protocol.ParseCard(body)
	if err != nil {
		return err
	}
	var raw struct {
		Build    *protocol.Build
		Supports struct {
			TargetTypes []string `json:"target_types"`
		}
	}
	trust := []string{"", "unknown", "builtin", "verified", "third_party", "local"}
	if err := json.Unmarshal(body, &raw); err != nil {
		return err
	}
	switch {
	case raw.Build == nil:
		return errors.New("the Card has no build")
	case card.ProtocolVersion == protocol.LegacyVersion && len(raw.Supports.TargetTypes) == 0:
		return errors.New("a 3.0 Card needs supports.target_types")
	case !slices.Contains(trust, card.Security.TrustLevel):
		return fmt.Errorf("security.trust_level %q is not one of%s", card.Security.TrustLevel, strings.Join(trust, " "))
	}
	r.card = card
	return nil
}

func (r *run) checkTools(context.Context) error {
	for _, t := range r.card.Tools {
		var schema struct {
			Properties map[string]json.RawMessage
			Required   []string
		}
		_, err := tool.NewChecker(t.InputSchema)
		if err == nil {
			err = json.Unmarshal(t.InputSchema, &schema)
		}
		has := schema.Properties[protocol.ArgChannelID] != nil
		requires := has && slices.Contains(schema.Required, protocol.ArgChannelID)
		switch {
		case err != nil:
			return fmt.Errorf("the input_schema of %s does not compile: %w", t.ID, err)
		case r.card.ProtocolVersion == protocol.LegacyVersion && !requires:
			return fmt.Errorf("%s does not require %s", t.ID, protocol.ArgChannelID)
		case r.current() && has:
			return fmt.Errorf("%s has the argument %s; the channel is in the envelope", t.ID, protocol.ArgChannelID)
		}
	}
	return nil
}

func (r *run) checkHealth(ctx context.Context) error {
	h, err := r.client.Health(ctx)
	if errors.Is(err, client.ErrWrongKey) && r.key == "" {
		return errors.New("the connector wants an API key, and none was given")
	}
	if err != nil {
		return err
	}
	return errors.Join(
		same("connector_card_id", h.CardID, r.card.ID),
		same("connector_card_version", h.CardVersion, r.card.Connector.Version),
		same("protocol_version", h.ProtocolVersion, r.card.ProtocolVersion),
		same("build", h.Build, r.card.Build))
}

func same[T comparable](field string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %q, not %q", field, fmt.Sprint(got), fmt.Sprint(want))
	}
	return nil
}

func (r *run) checkKey(ctx context.Context) error {
	status, _, err := r.fetch(ctx, "health", "")
	required := r.card.Security.APIKeyRequired
	switch {
	case err != nil:
		return err
	case status == http.StatusOK && !required:
		return skip("the connector has no API key")
	case !required && r.current():
		return errors.New("/health wants a key, but security.api_key_required is not true")
	}
	paths := []string{"health", "ws"}
	if r.card.HasProfile(protocol.ProfileFile) {
		paths = append(paths, uploads)
	}
	for _, path := range paths {
		for kind, key := range map[string]secret.Value{"no key": "", "a wrong key": secret.Generate()} {
			if path == "ws" {
				_, status, err = r.dialWith(ctx, key)
			} else {
				status, _, err = r.fetch(ctx, path, key)
			}
			if status == 0 {
				return err
			}
			if status != http.StatusUnauthorized {
				return fmt.Errorf("/%s answered HTTP %d to %s", path, status, kind)
			}
		}
	}
	return nil
}

func (r *run) checkSkill(ctx context.Context) error {
	body, err := r.document(ctx, "skill.md", true)
	if err != nil || len(body) == 0 {
		return err
	}
	text := strings.ReplaceAll(string(body), "\r\n", "\n")
	text, found := strings.CutPrefix(text, "---\n")
	front, _, closed := strings.Cut(text, "\n---")
	if !found || !closed {
		return errors.New("it does not start with front matter between two lines of ---")
	}
	// Only this line is parsed: a description with a colon in it is common, and is not YAML.
	var matter struct{ Name string }
	for line := range strings.Lines(front) {
		if strings.HasPrefix(line, "name:") {
			_ = yaml.Unmarshal([]byte(line), &matter)
		}
	}
	return same("name", matter.Name, protocol.SkillName(r.card.ID))
}

func (r *run) checkSkillFolder(ctx context.Context) error {
	body, err := r.document(ctx, "skill.json", true)
	if err != nil || len(body) == 0 {
		return err
	}
	var m protocol.SkillManifest
	if err := json.Unmarshal(body, &m); err != nil {
		return fmt.Errorf("it is malformed: %w", err)
	}
	switch {
	case m.Revision == "":
		return errors.New("it has no revision")
	case !slices.ContainsFunc(m.Files, func(f protocol.SkillFile) bool { return f.Path == client.MainSkillFile }):
		return errors.New("it does not list " + client.MainSkillFile)
	}
	for _, f := range m.Files {
		if !fs.ValidPath(f.Path) || strings.Contains(f.Path, `\`) {
			return fmt.Errorf("the path %q leaves the folder", f.Path)
		}
		if !protocol.SkillPathAllowed(f.Path) { // a host never asks for it
			continue
		}
		data, err := r.public(ctx, "skill/"+f.Path, false)
		if err != nil {
			return err
		}
		sum := sha256.Sum256(data)
		err = errors.Join(
			same("byte_size", f.Size, int64(len(data))),
			same("sha256", strings.ToLower(f.SHA256), hex.EncodeToString(sum[:])))
		if err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	return same("skill_id", m.ID, protocol.SkillName(r.card.ID))
}

func (r *run) checkNoSecrets(ctx context.Context) error {
	if len(r.key) < minKeyLength {
		return skip("there is no key long enough to look for")
	}
	for _, path := range []string{"connector-card.json", "skill.md", "skill.json", "health"} {
		_, body, err := r.fetch(ctx, path, "")
		if err != nil {
			return err
		}
		if bytes.Contains(body, []byte(r.key)) {
			return fmt.Errorf("/%s shows the API key to anyone; change the key", path)
		}
	}
	return nil
}

func (r *run) checkFiles(ctx context.Context) error {
	if !r.card.HasProfile(protocol.ProfileFile) {
		return skip("the Card does not list " + protocol.ProfileFile)
	}
	status, _, err := r.fetch(ctx, "files/refs/"+protocol.NewID("conformance"), "")
	if err != nil {
		return err
	}
	if status != http.StatusNotFound {
		return fmt.Errorf("an unknown ref, asked for without a key, got HTTP %d", status)
	}
	status, _, err = r.fetch(ctx, uploads, r.key)
	if err == nil && (status/100 != 4 || status == http.StatusMethodNotAllowed) {
		return fmt.Errorf("an upload without a channel or a file got HTTP %d", status)
	}
	return err
}
