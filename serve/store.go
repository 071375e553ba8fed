package serve

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"github.com/mercer/mercer"
)

// A store is a folder with a snapshot of each model, as a model's file, and a database of the requests since.
// Snapshots stay out of the database, since writing one there would hold up every model's requests.
type store struct {
	folder string
	db     *bolt.DB
	queue  chan *appended
	done   chan struct{}
}

// The buckets: requests by their numbers, and a snapshot's description by its model's name.
var requestsBucket, modelsBucket = []byte("requests"), []byte("models")

// A snapshot says which file has a model, as it was after some request.
type snapshot struct {
	Origin  string  `json:"origin"` // the [modelfile.Identity] of the model that the store began with
	File    string  `json:"file"`
	Replies []reply `json:"replies,omitempty"`
}

// A request is one that changes a model, as it came.
type request struct {
	model  string
	action action
	key    string // for idempotency
	body   []byte
}

type action byte

const (
	takeRows       action = 'r'
	takeLabels     action = 'l'
	withdrawLabels action = 'w'
)

// encode ends the name and the key with a zero, which neither a file's name nor a header can hold.
func (r request) encode() []byte {
	return append(fmt.Appendf(nil, "%c%s\x00%s\x00", r.action, r.model, r.key), r.body...)
}

func decodeRequest(value []byte) (r request, ok bool) {
	const fields = 3
	parts := bytes.SplitN(value, []byte{0}, fields)
	if len(parts) < fields || len(parts[0]) == 0 {
		return r, false
	}
	return request{string(parts[0][1:]), action(value[0]), string(parts[1]), parts[2]}, true
}

func keyOf(number uint64) []byte { return binary.BigEndian.AppendUint64(nil, number) }

// openStore opens or makes a store whose database has at most so many bytes, or with 0 any number.
func openStore(folder string, most int) (*store, error) {
	const ownerOnly = 0o700 // the models hold training rows
	if err := os.MkdirAll(folder, ownerOnly); err != nil {
		return nil, err
	}
	db, err := openDatabase(folder, most)
	if err != nil {
		return nil, err
	}
	db.AllocSize = 1 << 20 // so that a nearly full disk can still be used
	err = db.Update(func(tx *bolt.Tx) error {
		_, first := tx.CreateBucketIfNotExists(requestsBucket)
		_, second := tx.CreateBucketIfNotExists(modelsBucket)
		return errors.Join(first, second)
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s := &store{folder: folder, db: db, queue: make(chan *appended, mostConnections), done: make(chan struct{})}
	s.syncFolder()
	s.sweep()
	go s.commit()
	return s, nil
}

// syncFolder makes new names last. Some systems cannot do that, and need not.
func (s *store) syncFolder() {
	if folder, err := os.Open(s.folder); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}

func (s *store) close() error {
	close(s.queue)
	<-s.done
	return s.db.Close()
}

// An appended request waits for its commit.
type appended struct {
	value  []byte
	number uint64
	result chan error
}

// append returns once the request is on disk.
func (s *store) append(r request) (number uint64, err error) {
	a := &appended{value: r.encode(), result: make(chan error, 1)}
	s.queue <- a
	err = <-a.result
	return a.number, err
}

// commit writes together all the requests that have come during the last write. The database's own batches would wait for a timer.
func (s *store) commit() {
	defer close(s.done)
	for first := range s.queue {
		batch := []*appended{first}
		for range len(s.queue) {
			batch = append(batch, <-s.queue)
		}
		err := s.db.Update(func(tx *bolt.Tx) (err error) {
			requests := tx.Bucket(requestsBucket)
			requests.FillPercent = 1 // since the keys only rise
			for _, a := range batch {
				if a.number, err = requests.NextSequence(); err != nil {
					return err
				}
				if err := requests.Put(keyOf(a.number), a.value); err != nil {
					return err
				}
			}
			return nil
		})
		for _, a := range batch {
			a.result <- err
		}
	}
}

// replay visits the stored requests in order. A body lasts only until its visit ends.
func (s *store) replay(visit func(number uint64, r request)) error {
	return s.db.View(func(tx *bolt.Tx) error {
		return tx.Bucket(requestsBucket).ForEach(func(key, value []byte) error {
			r, ok := decodeRequest(value)
			if !ok || len(key) != len(keyOf(0)) {
				return errDamaged(s.folder)
			}
			visit(binary.BigEndian.Uint64(key), r)
			return nil
		})
	})
}

// latest returns a model's snapshot, which is empty if it has none.
func (s *store) latest(name string) (found snapshot, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		if value := tx.Bucket(modelsBucket).Get([]byte(name)); value != nil {
			return json.Unmarshal(value, &found)
		}
		return nil
	})
	return found, err
}

func (s *store) load(from snapshot) (*mercer.Model, error) {
	return mercer.Load(filepath.Join(s.folder, filepath.Base(from.File)))
}

// save writes a model's next snapshot, and drops the requests that it has taken in. Snapshots take turns in two
// files, so the one that the database names is never the one being written.
func (s *store) save(name string, m *mercer.Model, next snapshot, taken []uint64) error {
	before, err := s.latest(name)
	if err != nil {
		return err
	}
	next.File = url.QueryEscape(name) + ".a.mercer"
	if next.File == before.File {
		next.File = url.QueryEscape(name) + ".b.mercer"
	}
	if err := m.Save(context.Background(), filepath.Join(s.folder, next.File)); err != nil {
		return err
	}
	s.syncFolder()
	value, err := json.Marshal(next)
	if err != nil {
		return err
	}
	err = s.db.Update(func(tx *bolt.Tx) error {
		for _, number := range taken {
			if err := tx.Bucket(requestsBucket).Delete(keyOf(number)); err != nil {
				return err
			}
		}
		return tx.Bucket(modelsBucket).Put([]byte(name), value)
	})
	if err == nil && before.File != "" {
		os.Remove(filepath.Join(s.folder, filepath.Base(before.File)))
	}
	return err
}

// numbersOf lists a model's stored requests.
func (s *store) numbersOf(name string) (numbers []uint64, err error) {
	err = s.replay(func(number uint64, r request) {
		if r.model == name {
			numbers = append(numbers, number)
		}
	})
	return numbers, err
}

// sweep removes the half-written snapshots that a kill has left.
func (s *store) sweep() {
	entries, _ := os.ReadDir(s.folder) // they only take room
	for _, entry := range entries {
		if entry.Name()[0] == '.' && filepath.Ext(entry.Name()) == ".partial" {
			os.Remove(filepath.Join(s.folder, entry.Name()))
		}
	}
}
