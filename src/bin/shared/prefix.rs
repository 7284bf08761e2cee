//! Locates the installation prefix, which contains `lib` and `include`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{env, fs};

/// `cargo install` installs only executables, so build.rs embeds the installation tree in them. Empty in other builds.
const BUNDLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bundle.tar"));

/// Without a bundle, the prefix is relative to the executable, so that an installation can be relocated.
pub fn find_prefix() -> io::Result<PathBuf> {
    let prefix =
        if BUNDLE.is_empty() { env::current_exe()?.ancestors().nth(2).map(Into::into) } else { Some(unpack_bundle()?) };
    prefix
        .filter(|prefix| prefix.join("lib/ferry").is_dir())
        .ok_or(io::Error::other("../lib/ferry does not exist relative to this program; `make install` creates it"))
}

/// Linked programs store this directory in their run path, so it is under `XDG_DATA_HOME`, not in a cache.
fn unpack_bundle() -> io::Result<PathBuf> {
    let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|directory| directory.is_absolute());
    let data =
        data.or(env::home_dir().map(|home| home.join(".local/share"))).ok_or(io::Error::other("HOME is not set"))?;
    let prefix = data.join(concat!("ferry/", env!("BUNDLE_NAME")));
    if !prefix.exists() {
        // Concurrent processes each unpack into a private directory. The first `rename` succeeds.
        let staging = prefix.with_added_extension(process::id().to_string());
        let result = unpack_into(&staging).and_then(|()| fs::rename(&staging, &prefix));
        let _ = fs::remove_dir_all(&staging);
        if let (Err(error), false) = (result, prefix.exists()) {
            return Err(io::Error::other(format!("cannot unpack the bundle into {}: {error}", prefix.display())));
        }
    }
    Ok(prefix)
}

fn unpack_into(directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    let mut tar = Command::new("tar").args(["-xof", "-"]).current_dir(directory).stdin(Stdio::piped()).spawn()?;
    let written = tar.stdin.take().expect("stdin is piped").write_all(BUNDLE);
    if tar.wait()?.success() { written } else { Err(io::Error::other("tar failed")) }
}
