package data

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// An entry is a file or a folder, on disk or inside an archive.
type entry struct {
	path    string // Inside an archive, it serves messages only.
	isDir   bool
	archive fs.FS // Nil on disk.
	inside  string
}

func (e entry) name() string { return filepath.Base(e.path) }

func (e entry) child(name string) entry {
	if e.archive != nil {
		e.inside = path.Join(e.inside, name)
	}
	return entry{filepath.Join(e.path, name), false, e.archive, e.inside}
}

func (e entry) parent() entry {
	if e.archive != nil {
		e.inside = path.Dir(e.inside)
	}
	return entry{filepath.Dir(e.path), true, e.archive, e.inside}
}

func (e entry) stat() (fs.FileInfo, error) {
	if e.archive != nil {
		return fs.Stat(e.archive, e.inside)
	}
	return os.Stat(e.path)
}

func (e entry) isFile() bool {
	info, err := e.stat()
	return err == nil && !info.IsDir()
}

func (e entry) openRaw() (file fs.File, size int64, err error) {
	if e.archive != nil {
		file, err = e.archive.Open(e.inside)
	} else {
		file, err = os.Open(e.path)
	}
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && uint64(info.Size()) > 1<<50 {
		err = damaged(errors.New("its archive gives it an impossible size"))
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// readInto returns the file's bytes, in the buffer if they fit.
func (e entry) readInto(buffer []byte, memory *budget) ([]byte, error) {
	file, size, err := e.openRaw()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > int64(cap(buffer)) {
		if err := memory.take(size - int64(cap(buffer))); err != nil {
			return nil, err
		}
		buffer = make([]byte, size)
	}
	if _, err = io.ReadFull(file, buffer[:size]); err == nil && e.archive != nil {
		_, err = io.Copy(io.Discard, file) // A zip file's checksum is tested at the end.
	}
	return buffer[:size], err
}

// openAt opens the file for random access, until the loader is done.
func (l loader) openAt(e entry) (*io.SectionReader, error) {
	file, size, err := e.openRaw()
	if err != nil {
		return nil, err
	}
	*l.opened = append(*l.opened, file)
	if direct, ok := file.(io.ReaderAt); ok {
		return io.NewSectionReader(direct, 0, size), nil
	}
	content, err := e.readInto(nil, l.memory)
	return io.NewSectionReader(bytes.NewReader(content), 0, size), err
}

// list returns what a folder holds, by name and without system files. It follows links.
func (e entry) list() (files, folders []entry, err error) {
	var items []fs.DirEntry
	if e.archive != nil {
		items, err = fs.ReadDir(e.archive, e.inside)
	} else {
		items, err = os.ReadDir(e.path)
	}
	if err != nil {
		return nil, nil, inFile(e.path, err)
	}
	for _, item := range items {
		if isSystemFile(item.Name()) {
			continue
		}
		child, mode := e.child(item.Name()), item.Type()
		if mode&fs.ModeSymlink != 0 {
			if info, err := child.stat(); err == nil {
				mode = info.Mode()
			} else if errors.Is(err, fs.ErrNotExist) {
				mode = 0 // Whoever needs the file reports it.
			}
		}
		if child.isDir = mode.IsDir(); child.isDir {
			folders = append(folders, child)
		} else if mode.IsRegular() {
			files = append(files, child)
		}
	}
	return files, folders, nil
}

var systemFiles = []string{"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "__pycache__", "icon\r", "@eadir", "$recycle.bin", "lost+found"}

func isSystemFile(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "zone.identifier") || slices.Contains(systemFiles, name)
}

// extension is in lower case, and looks past ".gz".
func (e entry) extension() string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(e.name()), ".gz"))
}

func withExtension(files []entry, extensions ...string) []entry {
	return slices.DeleteFunc(slices.Clone(files), func(e entry) bool { return !slices.Contains(extensions, e.extension()) })
}

func namesOf(entries []entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.name())
	}
	return names
}
