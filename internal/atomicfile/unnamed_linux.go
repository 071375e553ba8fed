package atomicfile

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// createUnnamed returns a file in the folder that has no name until link gives it one, so that a killed
// process leaves nothing behind. The file is nil if the system cannot do that.
func createUnnamed(folder string) (file *os.File, link func(name string) error) {
	file, err := os.OpenFile(folder, os.O_WRONLY|unix.O_TMPFILE, 0o666)
	if err != nil {
		return nil, nil
	}
	descriptor := "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))
	if _, err := os.Stat(descriptor); err != nil {
		file.Close()
		return nil, nil
	}
	return file, func(name string) error {
		return unix.Linkat(unix.AT_FDCWD, descriptor, unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
	}
}
