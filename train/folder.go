package train

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/runfolder"
)

const resultFile, inputsFile = "result.json", "inputs.json"

// Report is a result that embeds a Header or a StudyHeader.
type Report interface {
	// SavedIn returns the result's folder, or "" if it was not saved by this process.
	SavedIn() string
}

// SavedIn returns Folder.
func (h Header) SavedIn() string { return h.Folder }

// SavedIn returns Folder.
func (h StudyHeader) SavedIn() string { return h.Folder }

// File is a table or a picture for the run folder.
type File interface {
	// Files returns the content under each name.
	Files() (map[string][]byte, error)
}

// Table is a CSV file for the run folder.
type Table struct {
	Name string
	Rows [][]string // The first holds the columns' names.
}

// Files returns the table as CSV.
func (t Table) Files() (map[string][]byte, error) {
	content, err := runfolder.EncodeCSV(t.Rows)
	return map[string][]byte{t.Name: content}, err
}

// Save writes the files and then result.json, if there is a run folder.
func (e *Executor) Save(result Report, files ...File) error {
	if e.folder == nil {
		return nil
	}
	for _, table := range e.rowTables() {
		files = append(files, table)
	}
	if err := e.folder.WriteJSON(inputsFile, e.trainer.inputs); err != nil {
		return err
	}
	return save(e.folder, result, files)
}

func save(folder *runfolder.Folder, result Report, files []File) error {
	if folder == nil {
		return nil
	}
	for _, file := range files {
		contents, err := file.Files()
		for name, content := range contents {
			err = cmp.Or(err, folder.Write(name, content))
		}
		if err != nil {
			return err
		}
	}
	return folder.WriteJSON(resultFile, result)
}

// open opens a folder, after those of the studies that it lies in. Without a path the folder is nil.
func (o Options) open(path string, manifest runfolder.Manifest) (*runfolder.Folder, error) {
	if path == "" {
		return nil, nil
	}
	if o.in != nil {
		if err := o.in.study.open(); err != nil {
			return nil, err
		}
	}
	return runfolder.Open(path, manifest, o.Shard.Count > 0)
}

func (e *Executor) openFolder() error {
	path := e.options.Folder
	if r, m := e.header.Recipe, e.manifest; path == "" && e.options.Under != "" {
		path = filepath.Join(e.options.Under, folderName([]string{m.Kind, dataName(r.Source), r.Model.String(), string(r.Optimizer)},
			fmt.Sprint(m.Kind, m.Data, string(m.Settings), m.Backend, m.Numerics, r.Steps)))
	}
	if e.folder != nil {
		return nil
	}
	folder, err := e.options.open(path, e.manifest)
	if err != nil {
		return err
	}
	e.folder, e.header.Folder = folder, path
	var earlier struct {
		Steps int `json:"steps"`
	}
	if folder.ReadJSON(resultFile, &earlier) == nil && earlier.Steps > e.header.Steps {
		return fault.Input("%s holds a result of %d steps, which one of %d would replace: choose another --out",
			path, earlier.Steps, e.header.Steps)
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN]+`)

// folderName ends in a hash of the identity: all that could get a folder refused, so that the default never is.
func folderName(words []string, identity string) (name string) {
	for _, word := range words {
		name += fmt.Sprintf("%.30s ", word)
	}
	hash := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("%s%x", unsafeInName.ReplaceAllString(name, "-"), hash[:4])
}

func dataName(source data.Source) string {
	return strings.TrimSuffix(filepath.Base(source.Data), filepath.Ext(source.Data))
}

// rowTables record the split: each row of the training file, and those used of a separate test set.
func (e *Executor) rowTables() []Table {
	split := e.trainer.split
	roles := make([]string, e.rows)
	assign := func(role string, rows []int32) {
		for _, row := range rows {
			roles[row] = role
		}
	}
	assign("train", split.Train)
	assign("validation", split.Validation)
	assign("spare", split.Spare)
	if e.heldOut {
		assign("test", split.Test)
	}
	tables := []Table{{"rows.csv", append(make([][]string, 0, 1+e.rows), []string{"row", "role"})}}
	for row, role := range roles {
		if role == "" {
			role = "unused"
		}
		tables[0].Rows = append(tables[0].Rows, []string{strconv.Itoa(row), role})
	}
	if e.trainer.noisyTest != nil {
		tables[0].Rows[0] = append(tables[0].Rows[0], "noisy_label")
		for row, label := range e.trainer.labels {
			class := runfolder.Text(e.trainer.inputs.Classes[label])
			if roles[row] == "test" {
				class = "" // Its noisy copy is drawn apart.
			}
			tables[0].Rows[row+1] = append(tables[0].Rows[row+1], class)
		}
	}
	if !e.heldOut {
		tables = append(tables, Table{"test-rows.csv", [][]string{{"row"}}})
		for _, row := range split.Test {
			tables[1].Rows = append(tables[1].Rows, []string{strconv.Itoa(int(row))})
		}
	}
	return tables
}
