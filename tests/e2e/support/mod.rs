//! What the end-to-end tests share.

mod lab;
mod scenario;

use std::sync::Mutex;

pub use lab::{Lab, Ran};
pub use scenario::Scenario;

/// A whole config: the cluster `shop` in us-west-2 at 1.35, with `sections` laid over it.
pub fn cluster(sections: &str) -> String {
    let head = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: shop, region: us-west-2, version: '1.35'}";
    if sections.trim().is_empty() { head.to_owned() } else { format!("{head}\n---\n{sections}\n") }
}

/// A file of the material that is kept beside the project. A test that needs it is skipped without it.
pub fn shared(path: &str) -> Option<std::path::PathBuf> {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    if !path.exists() {
        eprintln!("skipped: {} is absent", path.display());
    }
    path.exists().then_some(path)
}

/// Whether the long form of a sampled test was asked for.
pub fn is_whole() -> bool {
    std::env::var_os("WHOLE").is_some()
}

/// Runs `test` on every case, a few at a time. A failure is named and stops none of the others.
pub fn each_case<C: Send, T: Send>(
    cases: impl IntoIterator<Item = (String, C)>,
    test: impl Fn(C) -> T + Sync,
) -> Vec<T> {
    let cases = Mutex::new(cases.into_iter().collect::<Vec<_>>().into_iter());
    let (results, failed) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let next = || cases.lock().unwrap().next();
    let work = || {
        while let Some((name, case)) = next() {
            let thread = std::thread::Builder::new().name(name.clone()).stack_size(16 << 20);
            match std::thread::scope(|scope| thread.spawn_scoped(scope, || test(case)).unwrap().join()) {
                Ok(result) => results.lock().unwrap().push(result),
                Err(_) => failed.lock().unwrap().push(name),
            }
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(work)));
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "failed: {failed:#?}");
    results.into_inner().unwrap()
}
