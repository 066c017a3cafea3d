# Installs what the checks of other targets need: node, the WebAssembly target, and the source of the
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

if rustup target add wasm32-unknown-unknown && rustup component add rust-src; then
    cross() { "$@"; }
else
    # conda-forge has no WebAssembly library for Rust 1.95.
    conda_forge rust rust=1.96.0 rust-src=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
    cross() { PATH=$PWD/target/rust/bin:$PATH "$@"; }
fi
