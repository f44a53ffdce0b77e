package filemeta

import (
	"mime/multipart"
	"net/http"
)

// FormFile reads an upload's form up to its field "file". Unlike Request.FormFile, it stores nothing.
func FormFile(r *http.Request) (*multipart.Part, error) {
	form, err := r.MultipartReader()
	if err != nil {
		return nil, err
	}
	for {
		part, err := form.NextPart()
		if err != nil || part.FormName() == "file" {
			return part, err
		}
	}
}
