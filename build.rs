//! Packs the program's relocations where the toolchain can: the loader would otherwise read 8 MB of them at each start.

use std::env;
use std::path::Path;
use std::process::Command;

const FLAG: &str = "-Wl,-z,pack-relative-relocs";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_native = env::var_os("HOST") == env::var_os("TARGET");
    if is_native && env::var("PROFILE").is_ok_and(|profile| profile == "release") && works(FLAG) == Some(true) {
        println!("cargo::rustc-link-arg-bins={FLAG}");
    }
}

/// Whether an empty program links with `flag` and then runs: not every linker or C library takes it.
fn works(flag: &str) -> Option<bool> {
    let folder = env::var_os("OUT_DIR")?;
    let (source, program) = (Path::new(&folder).join("probe.rs"), Path::new(&folder).join("probe"));
    std::fs::write(&source, "fn main() {}").ok()?;
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS").ok()?.split('\x1f').filter(|word| !word.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let linked = rustc.arg(format!("-Clink-arg={flag}")).arg(&source).arg("-o").arg(&program).output().ok()?;
    Some(linked.status.success() && Command::new(program).output().ok()?.status.success())
}
