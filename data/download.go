package data

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	maxDownloadBytes = 256 << 20
	maxSilence       = 30 * time.Second
)

// downloader fetches the files of one named set.
type downloader struct {
	mirror   string // If set, it replaces the usual hosts.
	folder   string // For messages.
	progress func(file string, done, total int64)
}

// get returns a file from the first host whose copy passes the check.
func (d downloader) get(ctx context.Context, hosts []string, file string, check func([]byte, *stream) error) (content []byte, err error) {
	if d.mirror != "" {
		hosts = []string{d.mirror}
	}
	for _, host := range hosts {
		if content, err = d.receive(ctx, host, file); err != nil {
			continue
		}
		var opened *stream
		if opened, err = newStream(bytes.NewReader(content), int64(len(content))); err == nil {
			err = check(content, opened)
		}
		if err == nil {
			return content, nil
		}
		err = inFile(host+"/"+file, err)
	}
	return nil, fmt.Errorf("downloading %s failed: %w; try again, use --mirror, or unpack the file in %s", file, err, d.folder)
}

// receive returns what the host sent, even if that was cut off.
func (d downloader) receive(ctx context.Context, host, file string) ([]byte, error) {
	url := host + "/" + file
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("no answer for %v", maxSilence)) })
	defer silence.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}

	var content bytes.Buffer
	for err == nil && content.Len() <= maxDownloadBytes {
		_, err = io.CopyN(&content, response.Body, 32<<10)
		silence.Reset(maxSilence)
		if d.progress != nil {
			d.progress(file, int64(content.Len()), response.ContentLength)
		}
	}
	if err != nil && !isCutOff(err) {
		return nil, err
	}
	return content.Bytes(), nil
}
