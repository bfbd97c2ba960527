PREFIX  ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

LINT_VERSION := 2.12.2
LINT         := $(CURDIR)/.tools/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
# Its cache holds absolute paths, so one that is shared reports another checkout's files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

SHELLCHECK := $(CURDIR)/.tools/shellcheck-0.11.0/bin/shellcheck

GORELEASER_VERSION := 2.11.2
GORELEASER         := $(CURDIR)/.tools/goreleaser-$(GORELEASER_VERSION)/bin/goreleaser

NODE := $(shell web/scripts/node.sh)
NPM  := PATH="$(NODE):$$PATH" npm --prefix web --silent
WEB  := $(shell find web -name node_modules -prune -o -name dist -prune -o -name build -prune -o -name schema.d.ts -o -print)

# The OTLP exporter imports gRPC, whose debug pages run templates. With those in, the linker
# has to keep every exported method, and an idle daemon holds megabytes more.
TAGS := grpcnotrace

# Only the race detector needs cgo. With one setting for the rest, dependencies are compiled once for all of it.
export CGO_ENABLED := 0

SHIPPED = $(shell go list -deps -f '{{with .Module}}{{if .Main}}{{$$.ImportPath}}{{end}}{{end}}' ./cmd/agentteam)

.PHONY: build run install test lint e2e fuzz bench release release-check

build: $(if $(NODE),web/dist/browser/index.html)
	$(if $(NODE),,@echo "Building without the web app, which needs Node.js 20.19 or later.")
	go build -tags $(TAGS) -ldflags "-X main.version=$(VERSION)" -o bin/agentteam ./cmd/agentteam

run: build
	bin/agentteam up .

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install bin/agentteam "$(DESTDIR)$(PREFIX)/bin/agentteam"

# SQLite is C turned into Go. The pointer checks that come with -race take most of its time.
test: web/node_modules
	CGO_ENABLED=1 go test -race -gcflags='modernc.org/...=-d=checkptr=0' ./...
	$(NPM) test

lint: $(LINT) $(SHELLCHECK) web/node_modules
	go vet -tags e2e,release ./...
	go build -o .tools/crossvet ./cmd/crossvet
	@for os in darwin windows; do echo "crossvet $$os"; GOOS=$$os .tools/crossvet -test=false $(SHIPPED) || exit; done
	$(LINT) run ./...
	cd bench/remotedialer && $(LINT) run ./...
	$(SHELLCHECK) -x internal/release/install.sh packaging/*.sh packaging/deb/p*
	$(NPM) run types
	$(NPM) run lint

# The tests that are behind the e2e tag, and only those. They need root.
e2e: build
	e2e/install.sh
	e2e/runtimes.sh
	go test -tags e2e -count=1 -timeout 10m $$(git grep -l '^//go:build.*e2e' -- '*_test.go' | xargs -n1 dirname | sort -u | sed 's|^|./|')
	go build -o bin/model ./e2e/model
	$(NPM) run build:desktop
	$(NPM) run e2e

# Every fuzz target, or those whose "package/Name" matches FUZZ. A finding is saved under the package's testdata.
FUZZTIME ?= 10m
FUZZ     ?= .
fuzz:
	@git grep -o '^func Fuzz[[:alnum:]_]*' -- '*_test.go' | sed 's|[^/]*:func ||' | grep -E '$(FUZZ)' | { \
		failed=; \
		while read -r target; do \
			echo "--- $$target"; \
			go test "./$${target%/*}" -run '^$$' -fuzz "^$${target##*/}\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s </dev/null || failed="$$failed $$target"; \
		done; \
		[ -z "$$failed" ] || { echo "Failed:$$failed" >&2; exit 1; }; \
	}

# For example: make bench ARGS="--case links --line loopback"
bench:
	go run ./cmd/bench $(ARGS)

# docs/releasing.md says how a key and an address get in.
release: $(GORELEASER) web/dist/browser/index.html
	PATH="$(dir $(GORELEASER)):$(NODE):$$PATH" packaging/release.sh

# Tries what "make release" has left in dist, and "make install" from a clone of HEAD.
release-check:
	PATH="$(NODE):$$PATH" go test -tags release -count=1 -timeout 1h -v ./e2e/release

web/dist/browser/index.html: web/node_modules $(filter-out web,$(WEB))
	$(NPM) run build -- --logLevel warn

web/node_modules: web/package-lock.json
	$(if $(NODE),,$(error This needs Node.js 20.19 or later, or micromamba to install it))
	$(NPM) ci --ignore-scripts --loglevel error
	touch $@

# conda-forge has it ready; building it takes minutes.
$(LINT):
	if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p "$(dir $(@D))" -c conda-forge golangci-lint=$(LINT_VERSION); \
	else \
		GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION); \
	fi

$(GORELEASER):
	if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p "$(dir $(@D))" -c conda-forge goreleaser=$(GORELEASER_VERSION); \
	else \
		GOBIN="$(@D)" go install github.com/goreleaser/goreleaser/v2@v$(GORELEASER_VERSION); \
	fi

$(SHELLCHECK):
	if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p "$(dir $(@D))" -c conda-forge shellcheck=0.11.0; \
	elif command -v shellcheck >/dev/null; then \
		mkdir -p "$(@D)" && ln -sf "$$(command -v shellcheck)" "$@"; \
	else \
		echo "This needs shellcheck, or micromamba to install it." >&2; exit 1; \
	fi
