package core

import "github.com/dustin/go-humanize"

// ByteSize puts a size in words for a person: "300 B", "1.5 KiB" or "64 MiB".
func ByteSize(size int64) string { return humanize.IBytes(uint64(max(0, size))) }
