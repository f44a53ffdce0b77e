package core

// File describes bytes that are kept in the database.
type File struct {
	ID       FileID `json:"file_ref"`
	Name     string `json:"filename"`
	MIMEType string `json:"mime_type"`
	Size     int64  `json:"byte_size"`

	UserID UserID `json:"-"`
	// SessionID is empty for a file that belongs to no session yet.
	SessionID SessionID `json:"-"`
	SHA256    string    `json:"-"`
	CreatedAt int64     `json:"-"`
}
