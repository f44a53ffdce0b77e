package tools

import (
	"context"
	"io"
	"path"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/pkg/usertext"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

const (
	maxPathBytes = 4096
	transferTime = 15 * time.Minute
)

type uploadArgs struct {
	Path string `json:"path" jsonschema:"The file's path on the host, name included. A relative one starts at home."`
	File string `json:"file_ref" jsonschema:"The file to send."`
}

type uploadResult struct {
	changeResult
	Size   int64  `json:"byte_size"`
	SHA256 string `json:"sha256"`
}

type downloadArgs struct {
	Path string `json:"path" jsonschema:"The path on the host. A relative one starts in the account's home."`
}

type downloadResult struct {
	Files []protocol.File `json:"files"`
}

func filePath(text string) (string, error) {
	text = usertext.Trim(text)
	if strings.HasSuffix(text, "/") {
		return "", invalid("the path is a folder; give the path of one file")
	}
	return text, checkText("path", text, maxPathBytes)
}

// planUpload reads the file that is sent, unless it is too large to hold.
func (s *Set) planUpload(f *tool.File) (successor, error) {
	if f.Size > s.heldLimit() {
		return successor{large: f}, nil
	}
	content := make([]byte, f.Size)
	_, err := io.ReadFull(f, content)
	return successor{content: content}, err
}

func (s *Set) uploadChange(remote string, f *tool.File) change {
	plan := func(driver.File) (successor, error) { return s.planUpload(f) }
	return change{name: remote, path: remote, plan: plan}
}

func (s *Set) describeUpload(ctx context.Context, call *tool.Call, in uploadArgs) (protocol.Description, error) {
	remote, err := filePath(in.Path)
	if err != nil {
		return protocol.Description{}, err
	}
	d := protocol.Description{Summary: core.Texts.English("summary.upload", remote)}
	if call.Context.Brief { // the host may not have sent the file yet
		return d, nil
	}
	f, err := call.Files.Open(in.File)
	if err != nil {
		return protocol.Description{}, err
	}
	defer f.Close()
	err = s.describeChange(ctx, call, s.uploadChange(remote, f), &d)
	return d, err
}

func (s *Set) upload(ctx context.Context, call *tool.Call, in uploadArgs) (uploadResult, error) {
	remote, err := filePath(in.Path)
	if err != nil {
		return uploadResult{}, err
	}
	f, err := call.Files.Open(in.File)
	if err != nil {
		return uploadResult{}, err
	}
	defer f.Close()
	r := NewRecord(call.Binding, "ssh_upload")
	r.Bytes = f.Size
	r.SHA256 = f.SHA256
	out, err := s.runChange(ctx, call, s.uploadChange(remote, f), r)
	return uploadResult{changeResult: out, Size: f.Size, SHA256: f.SHA256}, err
}

func (s *Set) download(ctx context.Context, call *tool.Call, in downloadArgs) (out downloadResult, err error) {
	remote, err := filePath(in.Path)
	if err != nil {
		return out, err
	}
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	r := NewRecord(call.Binding, "ssh_download")
	r.Path = remote
	err = s.audited(call, &r, func() error {
		host, err := s.targets.Host(call.Binding)
		if err != nil {
			return err
		}
		f, err := call.Files.Save(path.Base(remote), "", func(w io.Writer) error {
			return host.Download(ctx, owner(call.Binding), remote, w, s.maxFileBytes)
		})
		out.Files = []protocol.File{f}
		r.Bytes = f.Size
		return unchanged(err, "transfer.too_slow")
	})
	return out, err
}
