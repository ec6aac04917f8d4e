# GoMLX needs Go 1.27, which an older go command fetches, and is many times slower without SIMD.
export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd

LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

.PHONY: build audit test bench lint install release

build:
	go build -o bin/ballast ./cmd/ballast

audit: build
	bin/ballast audit

test:
	go test ./...

bench:
	go test ./audit -run '^$$' -bench . -benchtime 1x

lint:
	@unformatted=$$("$$(go env GOROOT)/bin/gofmt" -l .); test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	go vet ./...
	go run $(LINT) run

install:
	go install ./cmd/ballast

# One archive for each platform, in dist/. XLA needs cgo, so only this machine's own has it.
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

release:
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=ballast-$$os-$$arch; \
		echo dist/$$name.tar.gz; mkdir -p dist/$$name; \
		GOOS=$$os GOARCH=$$arch go build -ldflags=-s -o dist/$$name/ ./cmd/ballast; \
		cp -R LICENSE README.md CHANGELOG.md docs dist/$$name; cp data/mnistsmall/README.md dist/$$name/MNIST-TERMS.md; \
		tar -czf dist/$$name.tar.gz -C dist $$name; rm -r dist/$$name; \
	done
