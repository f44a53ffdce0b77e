// Package extension holds the files of the Chrome extension, and packs them.
package extension

import (
	"archive/zip"
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"time"
)

// Origin follows from the public key in the manifest, wherever the extension is loaded from.
const Origin = "chrome-extension://ggdceokkafabholhhceljnbnghpmkbng"

//go:embed manifest.json *.js *.html *.css *.png all:_locales
var files embed.FS

var release = regexp.MustCompile(`^\d+\.\d+\.\d+`)

// Zip packs the extension with the connector's version in its manifest. The same files and version give the same bytes.
func Zip(version string) ([]byte, error) {
	number := release.FindString(version) // Chrome takes no suffix
	if number == "" {
		return nil, fmt.Errorf("the version %q does not start with three numbers", version)
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := files.ReadFile(path)
		if err != nil {
			return err
		}
		if path == "manifest.json" {
			data = bytes.Replace(data, []byte(`"version": "0.0.0"`), []byte(`"version": "`+number+`"`), 1)
		}
		// Stored, since what a compressor writes may change from one Go release to the next.
		header := &zip.FileHeader{Name: path, Method: zip.Store, Modified: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644)
		w, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		_, err = w.Write(data)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
