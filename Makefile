VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
COMMIT := $(shell git rev-parse --short HEAD 2>/dev/null || echo unknown)
LDFLAGS := -s -w -X agentreaper/engine/version.Number=$(VERSION) -X agentreaper/engine/version.Commit=$(COMMIT)

.PHONY: build test

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./app/reap

test:
	go test ./...
