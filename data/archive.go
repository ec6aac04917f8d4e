package data

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/klauspost/compress/zip"
)

// openZip returns a zip file, which an .npz file is, as a folder.
func (l loader) openZip(file entry) (entry, error) {
	content, err := l.openAt(file)
	if err != nil {
		return entry{}, inFile(file.path, err)
	}
	folder, err := zipFolder(file.path, content, content.Size())
	if err == nil && (folder.child("[Content_Types].xml").isFile() || folder.child("content.xml").isFile()) {
		err = errors.New(spreadsheetRefusal)
	}
	return folder, inFile(file.path, err)
}

func zipFolder(path string, content io.ReaderAt, size int64) (entry, error) {
	archive, err := zip.NewReader(content, size)
	if err != nil {
		return entry{}, damaged(err)
	}
	return entry{path, true, archive, "."}, nil
}

// memoryFile grows within the budget.
type memoryFile struct {
	bytes  []byte
	memory *budget
}

func (m *memoryFile) reserve(size int) error {
	if err := m.memory.take(int64(size)); err != nil {
		return err
	}
	m.bytes = append(make([]byte, 0, size), m.bytes...)
	return nil
}

func (m *memoryFile) Write(content []byte) (int, error) {
	if size := len(m.bytes) + len(content); size > cap(m.bytes) {
		if err := m.reserve(size + size/2); err != nil {
			return 0, err
		}
	}
	m.bytes = append(m.bytes, content...)
	return len(content), nil
}

// memoryFolder collects files that can be read only once, and in order, as an uncompressed zip file.
type memoryFolder struct {
	*memoryFile
	files *zip.Writer
}

func newMemoryFolder(memory *budget) memoryFolder {
	content := &memoryFile{memory: memory}
	return memoryFolder{content, zip.NewWriter(content)}
}

func (m memoryFolder) add(name string, content io.Reader) error {
	file, err := m.files.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
	if err == nil {
		_, err = io.Copy(file, content)
	}
	return err
}

func (m memoryFolder) finish(path string) (entry, error) {
	if err := m.files.Close(); err != nil {
		return entry{}, err
	}
	return zipFolder(path, bytes.NewReader(m.bytes), int64(len(m.bytes)))
}

// openTar returns a tar archive as a folder. Nothing is written to disk.
func (l loader) openTar(file entry) (entry, error) {
	size, err := file.unpackedSize()
	if err != nil {
		return entry{}, err
	}
	return readFile(file, func(s *stream) (entry, error) {
		unpacked := newMemoryFolder(l.memory)
		if err := unpacked.reserve(int(size + size/16)); err != nil {
			return entry{}, err
		}
		if err := l.eachInTar(s, unpacked.add); err != nil {
			return entry{}, err
		}
		return unpacked.finish(file.path)
	})
}

func (l loader) eachInTar(s *stream, use func(name string, content io.Reader) error) error {
	content := newCapped(s, maxUnpackedBytes, errTooLarge)
	for files := tar.NewReader(content); l.ctx.Err() == nil; {
		switch header, err := files.Next(); {
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, content) // gzip's checksum is tested at the end.
			return err
		case errors.Is(err, tar.ErrHeader):
			return damaged(err)
		case err != nil:
			return err
		case header.Size > maxUnpackedBytes:
			return errTooLarge
		case header.Typeflag == tar.TypeLink || header.Typeflag == tar.TypeSymlink:
			return fmt.Errorf("it holds the link %.80q: unpack it, and pass the folder", header.Name)
		case header.Typeflag == tar.TypeReg:
			if err := use(path.Clean("/" + header.Name)[1:], files); err != nil {
				return err
			}
		}
	}
	return l.ctx.Err()
}

// drain returns what a pipe holds as a file that can be opened again.
func (l loader) drain(pipe entry) (entry, error) {
	file, _, err := pipe.openRaw()
	if err != nil {
		return pipe, err
	}
	defer file.Close()
	kept := newMemoryFolder(l.memory)
	if err := kept.add("content", newCapped(file, maxUnpackedBytes, errTooLarge)); err != nil {
		return pipe, err
	}
	folder, err := kept.finish(pipe.path)
	return entry{pipe.path, false, folder.archive, "content"}, err
}
