package recognise

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/settings"
)

// expanded replaces each folder among the paths with the Parquet files below it, in the order of their names.
func expanded(paths []string, s *settings.Parsed) (files []string, err error) {
	if s.Fields != nil {
		return paths, nil
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() || path == "-" { // opening it reports any failure
			files = append(files, path)
			continue
		}
		parts, err := partsOf(path)
		if err != nil {
			return nil, err
		}
		files = append(files, parts...)
	}
	return files, nil
}

// partsOf passes over the names that mark a writer's own records, such as _SUCCESS.
func partsOf(folder string) (parts []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		isHidden := name != "." && strings.ContainsAny(path.Base(name)[:1], "._") && !strings.Contains(path.Base(name), "=")
		switch {
		case err != nil:
			return frame.InFile(folder, err)
		case isHidden && entry.Name() == "_delta_log":
			return note.Fail(note.BadData, "{file} is a Delta table, whose folder also holds rows that were replaced; export it as Parquet", folder)
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case isHidden || entry.IsDir():
			return nil
		case !tableformat.Named(name).Format.Columnar():
			return note.Fail(note.BadData, "{file} is a folder with more than Parquet files, such as {other}; name the files in it", folder, name)
		}
		parts = append(parts, filepath.Join(folder, name))
		return nil
	})
	if err == nil && parts == nil {
		return nil, note.Fail(note.BadData, "{file} is a folder without Parquet files", folder)
	}
	return parts, err
}

// addPartitions gives a columnar file a column for each folder such as unit=a that it lies in.
func (f *File) addPartitions() {
	const null = "__HIVE_DEFAULT_PARTITION__"
	folders := strings.Split(filepath.ToSlash(filepath.Dir(f.Name)), "/")
	first := len(folders)
	for first > 0 && strings.Index(folders[first-1], "=") > 0 {
		first--
	}
	for _, folder := range folders[first:] {
		name, value, _ := strings.Cut(folder, "=")
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		f.Columnar.AddConstant(name, strings.TrimPrefix(value, null))
	}
}
