#!/bin/sh
# The commands in the README's `sh` blocks work, from the checkout, for a user with an empty home.
set -eu
checkout=$(cd "$SOURCE/../.." && pwd)
export CARGO_HOME="${CARGO_HOME:-$HOME/.cargo}" RUSTUP_HOME="${RUSTUP_HOME:-$HOME/.rustup}" HOME="$PWD/home"
mkdir home checkout
tar -C "$checkout" --format=posix --exclude=./target --exclude=./.git -c . | tar -C checkout -x
# shellcheck disable=SC2016 # these are Markdown's backticks
sed -n '/^```sh/,/^```/{/^```/!p;}' "$checkout/README.md" >commands
grep -q 'make run' commands
# CI runs the slow targets separately, so this only checks that they exist. Cloning and `cargo install` need a URL.
sed -i -E 's/make (test|bench|conformance)/make -n \1/; /^(git clone|cd |cargo install)/d' commands
cd checkout && sh -ex ../commands
