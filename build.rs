use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    let sonames = [("CARGO_FEATURE_STANDARD_ABI", "libmpi_abi.so.1"), ("CARGO_FEATURE_OPENMPI_ABI", "libmpi.so.40")];
    let soname = sonames.iter().find(|(feature, _)| env::var_os(feature).is_some()).map_or("libmpi.so.12", |it| it.1);
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{soname}");
    // An `MPI_` function jumps directly to its `PMPI_` function, not through the PLT.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic-functions");
    println!("cargo::rerun-if-changed=build.rs");

    let output_directory = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    // Cargo creates this file in sources that it fetched itself, as it does for `cargo install`.
    let is_cargo_install = Path::new(".cargo-ok").exists() && env::var_os("BUILDING_BUNDLE").is_none();
    let bundle = if is_cargo_install { create_bundle(&output_directory) } else { Vec::new() };
    let mut hasher = DefaultHasher::new();
    hasher.write(&bundle);
    println!("cargo::rustc-env=BUNDLE_NAME={}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish());
    fs::write(output_directory.join("bundle.tar"), bundle).unwrap();
}

/// The libraries and headers, as a tar archive for src/bin/shared/prefix.rs.
fn create_bundle(output_directory: &Path) -> Vec<u8> {
    let profile = if env::var("PROFILE").unwrap() == "release" { "release" } else { "dev" };
    let debug = u8::from(env::var_os("CARGO_FEATURE_DEBUG").is_some());
    let mut make = Command::new("make");
    make.args(["libraries", &format!("PROFILE={profile}"), &format!("DEBUG={debug}"), "programs="])
        .arg(format!("TREE={}/tree", output_directory.display()))
        .env("CARGO_TARGET_DIR", output_directory.join("target"))
        .env("MAKEFLAGS", env::var_os("CARGO_MAKEFLAGS").unwrap_or_default())
        .env("BUILDING_BUNDLE", "1");
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CARGO_FEATURE_")) {
        make.env_remove(name);
    }
    assert!(make.status().expect("is_cargo_install Ferry needs make").success(), "the libraries did not build");
    let tar = Command::new("tar").args(["-cf", "-", "."]).current_dir(output_directory.join("tree")).output().unwrap();
    assert!(tar.status.success(), "tar failed");
    tar.stdout
}
