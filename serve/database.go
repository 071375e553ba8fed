package serve

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/mercer/mercer/note"
)

const databaseName = "requests.db"

func errDamaged(folder string) error {
	return note.Fail(note.BadFile, "the store in {folder} is damaged; restore it from a copy", folder)
}

// openDatabase opens or makes the database of a store.
func openDatabase(folder string, most int) (*bolt.DB, error) {
	path := filepath.Join(folder, databaseName)
	_, err := os.Stat(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if !isNew && isCutShort(path) {
		return nil, errDamaged(folder)
	}
	options := &bolt.Options{Timeout: time.Second, NoFreelistSync: true, FreelistType: bolt.FreelistMapType, MaxSize: most, NoStatistics: true}
	db, err := bolt.Open(path, 0o600, options)
	switch {
	case err == nil:
		return db, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, note.Fail(note.BadFile, "another service is using {folder}; stop it, or choose another {@Store}", folder)
	case isNew:
		os.Remove(path) // a full disk leaves half of one, which could never be opened
	}
	return nil, fmt.Errorf("cannot open the store in %s: %w", folder, err)
}

// isCutShort reports a database that lacks some of its pages, as after a failed copy. Opening that
// to write would read beyond the file's end, which crashes the process.
func isCutShort(path string) bool {
	const noWait = time.Nanosecond
	db, err := bolt.Open(path, 0, &bolt.Options{ReadOnly: true, Timeout: noWait})
	if err != nil {
		return false // the next opening reports it
	}
	defer db.Close()
	tx, err := db.Begin(false)
	if err != nil {
		return false
	}
	defer tx.Rollback() //nolint:errcheck // it has only read
	info, err := os.Stat(path)
	return err == nil && info.Size() < tx.Size()
}
