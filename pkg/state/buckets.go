package state

import "go.etcd.io/bbolt"

// Buckets returns the number of records in each bucket. It needs no key.
func (f *File) Buckets() (map[string]int, error) {
	records := map[string]int{}
	err := f.db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(name []byte, b *bbolt.Bucket) error {
			records[string(name)] = b.Stats().KeyN
			return nil
		})
	})
	return records, err
}
