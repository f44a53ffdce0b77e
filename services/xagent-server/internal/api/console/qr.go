package console

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/skip2/go-qrcode"
)

// qrPath draws a QR code, with its quiet zone, as an SVG path on a square of the returned side.
func qrPath(text string) (d string, side int) {
	code, err := qrcode.New(text, qrcode.Medium)
	if err != nil {
		return "", 0
	}
	var b strings.Builder
	modules := code.Bitmap()
	for y, row := range modules {
		for x, dark := range row {
			if dark {
				fmt.Fprintf(&b, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	return b.String(), len(modules)
}

var inlinePicture = regexp.MustCompile(`^data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+$`)

// qrPicture is a connector's own picture of its code, as a data URL. It is empty for one on another site.
func qrPicture(image string) string {
	if !strings.Contains(image, ":") {
		image = "data:image/png;base64," + image
	}
	if !inlinePicture.MatchString(image) {
		return ""
	}
	return image
}
