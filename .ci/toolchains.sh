# Installs what the checks need besides Rust: node, Chromium, the WebAssembly target, and the source of the
# standard library. `cross COMMAND` then runs a command with a toolchain that has them.

conda_forge() {
    local prefix=$PWD/target/$1
    shift
    [ -d "$prefix/bin" ] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
}

if ! command -v node >/dev/null; then
    conda_forge node nodejs
    PATH=$PATH:$PWD/target/node/bin
fi

if [ -z "${CHROMIUM:-}" ] && ! command -v chromium >/dev/null; then
    as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
fi

if rustup target add wasm32-unknown-unknown && rustup component add rust-src; then
    cross() { "$@"; }
else
    # conda-forge has no WebAssembly library for Rust 1.95.
    conda_forge rust rust=1.96.0 rust-src=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
    cross() { PATH=$PWD/target/rust/bin:$PATH "$@"; }
fi
