BUF := go tool -modfile=tools/buf/go.mod buf
# By path, so that it also runs inside bench/.
LINT = $(shell go tool -n -modfile=tools/lint/go.mod golangci-lint)
GENERATED := api/ringward internal/store/storepb internal/web/ringward

.PHONY: build release test faults race fuzz lint generate check-generated bench ci

build:
	go build -o bin/coordinator ./cmd/coordinator

VERSION = $(shell git describe --tags --always --dirty --abbrev=12)
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST = dist
# Static, and the same bytes from any directory.
RELEASE_ENV = CGO_ENABLED=0 GOFLAGS=-trimpath GOAMD64=v1 GOARM64=v8.0

release:
	$(RELEASE_ENV) deploy/release.sh "$(DIST)" "$(VERSION)" $(PLATFORMS)

test:
	go test ./...

SEED ?= 1
FAULTS ?= 1000

faults:
	RINGWARD_REQUIRE_TOOLS=1 go test ./internal/faults -run TestCampaign -v -count=1 -timeout=0 -artifacts -seed=$(SEED) -faults=$(FAULTS)

# These packages start no goroutine, so only their callers' tests can show a race in them.
SEQUENTIAL := /internal/(ring(/.+)?|control/load|cli/.+)$$

race:
	go test -race -short $$(go list ./... | grep -Ev '$(SEQUENTIAL)')

FUZZTIME ?= 20s
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' internal | while IFS=': ' read -r file _ target; do \
	echo "$$file $$target" && go test "./$${file%/*}" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s -parallel 1 || exit 1; done

lint:
	go vet ./...
	go vet -C bench ./...
	$(LINT) run ./...
	cd bench && $(LINT) run ./...
	$(BUF) lint
	$(BUF) format --diff --exit-code
	go mod tidy -diff
	go mod tidy -C bench -diff

generate:
	$(BUF) generate

check-generated:
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && $(BUF) generate --output "$$fresh" && \
	for dir in $(GENERATED); do diff -ru --exclude='*.proto' "$$dir" "$$fresh/$$dir" || { echo 'run "make generate"'; exit 1; }; done

bench:
	go run -C bench .

ci:
	bash .ci/run
