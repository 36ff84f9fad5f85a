# What the suites and the checks share. They source this at the top of the repository.

# Builds the program as the tests do, so that no dependency is compiled again with other features.
build_program() {
  cargo test --locked --workspace --quiet --no-run --test commands
  program=${CARGO_TARGET_DIR:-$PWD/target}/debug/wakegraph
}

# Puts Go 1.26 or later on the PATH.
use_go() {
  [[ $(go version 2>/dev/null) =~ go1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 26)) && return
  local toolchain=$PWD/target/ci-go
  [ -x "$toolchain/bin/go" ] ||
    micromamba create --yes --quiet --prefix "$toolchain" --override-channels --channel conda-forge 'go-nocgo=1.26'
  # The race detector needs cgo, and so the C compiler that Rust links with.
  export PATH=$toolchain/bin:$PATH CC=cc CGO_ENABLED=1
  unset GOROOT
}

# Fails if gofmt would change a file below this directory.
check_gofmt() {
  local unformatted
  unformatted=$(gofmt -l .)
  [[ -z $unformatted ]] || { echo "gofmt would change: $unformatted" >&2; return 1; }
}
