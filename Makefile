# Needs Go and make, and on a Mac Xcode's command line tools. It works with GNU make 3.81, which macOS ships.

git = $(shell test -e .git && git $(1) 2>/dev/null | tr -cd 'A-Za-z0-9.+_-')
VERSION := $(or $(patsubst v%,%,$(call git,describe --tags --always --dirty)),dev)
COMMIT := $(or $(call git,rev-parse --short HEAD),unknown)
OS := $(shell go env GOOS)

# docs/dev/releasing.md describes these.
ARCHS ?= $(shell go env GOARCH)
BUNDLE_ID ?= local.agent-reaper
export BUNDLE_ID SIGN_IDENTITY NOTARY_PROFILE REPOSITORY

# On a Mac every go command below, and any that a test runs, gets the flag without which darwinkit crashes.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -buildvcs=false $(if $(filter darwin,$(OS)),$(shell cat scripts/darwinkit-flag))
LDFLAGS := -s -w -X agentreaper/engine/version.Number=$(VERSION) -X agentreaper/engine/version.Commit=$(COMMIT)
PACKAGE := CGO_ENABLED=0 go run ./scripts/package -version '$(VERSION)'

# programs builds both programs into the folder $(1), with the variables $(2). Only the app on macOS uses cgo.
ifeq ($(OS),darwin)
export CGO_CFLAGS := -O2 -g -mmacosx-version-min=13.0
export CGO_LDFLAGS := -O2 -g -mmacosx-version-min=13.0
programs = $(2) CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o $(1)/ ./app/reap && \
	$(2) CGO_ENABLED=1 go build -ldflags '$(LDFLAGS)' -o $(1)/ ./app/agent-reaper
else
export CGO_ENABLED ?= 0
programs = $(2) CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o $(1)/ ./app/reap ./app/agent-reaper
endif

.PHONY: build test lint demo bench app install uninstall dist clean

build:
	$(call programs,bin)

test:
	go test $(TESTFLAGS) ./...

lint:
	go vet ./...
	@if command -v golangci-lint >/dev/null; then echo golangci-lint run; golangci-lint run; \
	else echo 'golangci-lint is not installed, so only go vet ran.'; fi

demo:
	@go run ./scripts/demo

bench: build
	@go run ./scripts/bench -programs bin $(BENCHFLAGS)

app: build
	$(PACKAGE) app bin build

ifeq ($(OS),darwin)
# The app is signed outside the clone: codesign fails in a folder that iCloud syncs, and macOS may open a copy left here.
install: build
	@rm -rf 'build/Agent Reaper.app'
	@folder=$$(mktemp -d "$${TMPDIR:-/tmp}/agent-reaper.XXXXXX") && trap 'rm -rf "$$folder"' EXIT && \
	$(PACKAGE) app bin "$$folder" && "$$folder/Agent Reaper.app/Contents/MacOS/reap" install $(INSTALLFLAGS)
else
install: build
	@bin/reap install $(INSTALLFLAGS)
endif

uninstall: build
	@bin/reap uninstall $(INSTALLFLAGS)

dist:
	rm -rf dist
	$(foreach arch,$(ARCHS),$(call programs,build/$(OS)_$(arch),GOARCH=$(arch)) && \
	$(PACKAGE) archive build/$(OS)_$(arch) dist && ) $(PACKAGE) checksums dist
ifdef REPOSITORY
	$(PACKAGE) formula '$(call git,describe --tags --exact-match)' '$(call git,rev-parse HEAD)' dist
endif

clean:
	rm -rf bin build dist
