PREFIX  ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

LINT_VERSION := 2.12.2
LINT         := $(CURDIR)/.tools/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
# Its cache holds absolute paths, so one that is shared reports another checkout's files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.PHONY: build run install test lint e2e bench

build:
	CGO_ENABLED=0 go build -ldflags "-X main.version=$(VERSION)" -o bin/agentteam ./cmd/agentteam

run: build
	bin/agentteam up .

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install bin/agentteam "$(DESTDIR)$(PREFIX)/bin/agentteam"

test:
	go test -race ./...

lint: $(LINT)
	go vet -tags e2e ./...
	CGO_ENABLED=0 GOOS=darwin go vet ./cmd/agentteam
	CGO_ENABLED=0 GOOS=windows go vet ./cmd/agentteam
	$(LINT) run ./...
	cd bench/remotedialer && $(LINT) run ./...

# The tests that are behind the e2e tag, and only those. They need root.
e2e:
	e2e/install.sh
	e2e/runtimes.sh
	go test -tags e2e -count=1 -timeout 10m $$(git grep -l '^//go:build.*e2e' -- '*_test.go' | xargs -n1 dirname | sort -u | sed 's|^|./|')

# For example: make bench ARGS="--case links --line loopback"
bench:
	go run ./cmd/bench $(ARGS)

# conda-forge has it ready; building it takes minutes.
$(LINT):
	if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p "$(dir $(@D))" -c conda-forge golangci-lint=$(LINT_VERSION); \
	else \
		GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION); \
	fi
