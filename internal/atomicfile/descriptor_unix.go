//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// descriptorName matches the names that Linux, and then the BSDs, give a process's open files.
var descriptorName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:/proc/(\d+)(?:/task/\d+)?|/dev)/fd/(\d+)$`)
})

// mostLinks is the longest chain of links that the system follows.
const mostLinks = 40

// openDescriptor returns how to open the descriptor that path leads to, or nil if it leads to none.
// It follows the links one by one, since the last of them leads on to the file itself.
func openDescriptor(path string) func() (*os.File, error) {
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := realFolder(folder)
		if err != nil {
			return nil
		}
		path = filepath.Join(folder, name)
		if match := descriptorName().FindStringSubmatch(path); match != nil {
			process, number := match[1], match[2]
			return func() (*os.File, error) { return reopen(path, process, number) }
		}
		if path, err = os.Readlink(path); err != nil {
			return nil
		}
		if !filepath.IsAbs(path) {
			path = folder + "/" + path
		}
	}
	return nil
}

// realFolder does not clean the name first, since .. after a link is above the link's target.
func realFolder(folder string) (string, error) {
	if !filepath.IsAbs(folder) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		folder = here + "/" + folder
	}
	return filepath.EvalSymlinks(folder)
}

// reopen shares the position of this process's own descriptor, so that what the shell writes before
// and after stays whole. Another process's position cannot be shared, so its file is added to.
func reopen(path, process, number string) (*os.File, error) {
	if self, _ := os.Readlink("/proc/self"); process != "" && process != self {
		return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	}
	original, err := strconv.ParseInt(number, 10, 32)
	if err != nil {
		return nil, unix.EBADF
	}
	flags, err := unix.FcntlInt(uintptr(original), unix.F_GETFL, 0)
	if err != nil {
		return nil, err
	}
	if flags&unix.O_ACCMODE == unix.O_RDONLY {
		return nil, errors.New("it is open only for reading")
	}
	copied, err := unix.FcntlInt(uintptr(original), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(copied), path), nil
}
