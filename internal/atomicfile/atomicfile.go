// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// Write calls write with a temporary file beside path, and gives that file path's name once write
// has succeeded. If write fails or ctx ends, path is left as it was and nothing else remains.
//
// A file that is replaced keeps its permissions, and a symbolic link its target. A device, a pipe,
// and a file that is named by its descriptor, as /dev/stdout is, are not replaced but written directly.
func Write(ctx context.Context, path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	open := openDescriptor(path)
	if err == nil && !old.Mode().IsRegular() {
		open = func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY, 0) }
	}
	if open == nil {
		return replace(ctx, path, old, write)
	}
	file, err := open()
	if err != nil {
		return cannotWrite(path, err)
	}
	return errors.Join(write(writer{ctx, file, path}), file.Close())
}

// IsStdout reports whether path names a descriptor that leads where the standard output does.
func IsStdout(path string) bool {
	named, err := os.Stat(path)
	if err != nil || openDescriptor(path) == nil {
		return false
	}
	stdout, err := os.Stdout.Stat()
	return err == nil && os.SameFile(named, stdout)
}

// replace takes the file that is there, or nil.
func replace(ctx context.Context, path string, old fs.FileInfo, write func(io.Writer) error) error {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	const randomLetters = 12
	name := filepath.Join(filepath.Dir(target), "."+rand.Text()[:randomLetters]+".partial")
	file, link, err := create(name)
	if err != nil {
		return cannotWrite(path, err)
	}
	defer os.Remove(name)
	defer file.Close()
	if old != nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := write(writer{ctx, file, path}); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), link(name), file.Close()); err != nil {
		return cannotWrite(path, err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return cannotWrite(path, robustio.Rename(name, target))
}

// create returns a new file, which has the name once link has been called.
func create(name string) (file *os.File, link func(name string) error, err error) {
	if file, link := createUnnamed(filepath.Dir(name)); file != nil {
		return file, link, nil
	}
	// Unlike os.CreateTemp, this leaves the permissions of a new file to the umask.
	file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return file, func(string) error { return nil }, err
}

type writer struct {
	ctx  context.Context
	file *os.File
	path string
}

func (w writer) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.file.Write(p)
	return n, cannotWrite(w.path, err)
}

// cannotWrite words an error with the user's path in place of the temporary one.
func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
