package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/spf13/cobra"
)

// lock is lockModel for a command, which says if it has to wait.
func (f *common) lock(c *cobra.Command, path string) (unlock func(), err error) {
	return lockModel(c.Context(), path, func() {
		if !f.quiet {
			fmt.Fprintln(c.ErrOrStderr(), "Waiting for another update of", path)
		}
	})
}

// lockModel waits for other updates of a model, so that none loses another's rows. It calls
// waiting if that takes a while.
func lockModel(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return func() {}, nil // there is nothing to lose
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	type outcome struct {
		unlock func()
		err    error
	}
	done := make(chan outcome, 1)
	go func() { // the wait cannot be interrupted, but it ends with the process
		unlock, err := lockFile(target + ".lock")
		done <- outcome{unlock, err}
	}()
	defer time.AfterFunc(time.Second, waiting).Stop()
	select {
	case o := <-done:
		return o.unlock, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// lockFile locks a file of its own, since the model's is replaced. The holder removes it, so whoever
// was waiting must check that it is still the one with that name.
func lockFile(name string) (unlock func(), err error) {
	for {
		lock, err := lockedfile.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, fmt.Errorf("cannot lock the model: %w", err)
		}
		held, heldErr := lock.Stat()
		named, err := os.Stat(name)
		if heldErr != nil || err == nil && os.SameFile(held, named) {
			return func() {
				err := os.Remove(name)
				lock.Close()
				if err != nil { // Windows removes only a file that nobody has open
					os.Remove(name)
				}
			}, nil
		}
		lock.Close()
	}
}
