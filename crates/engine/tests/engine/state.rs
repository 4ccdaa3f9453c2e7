//! State in a folder.

use std::fs;
use std::path::Path;
use std::time::Duration;

use eksctl_engine::state::*;
use eksctl_engine::*;

use crate::cloud::*;
use crate::harness::*;

async fn open(store: &FolderStore) -> Result<Session, Error> {
    Session::open(store, identity(), &Holder::new("ada"), Duration::ZERO).await
}

async fn apply(bench: &Bench, store: &FolderStore, items: &[Item]) {
    let mut session = open(store).await.unwrap();
    let plan = bench.engine().plan(session.state().clone(), &graph(items), Goal::Apply).await.unwrap();
    assert!(bench.engine().apply(&mut session, &plan, &ApplyOptions::default()).await.unwrap().is_complete());
    session.close().await.unwrap();
}

fn folder() -> (tempfile::TempDir, FolderStore) {
    let folder = tempfile::tempdir().unwrap();
    let store = FolderStore::new(folder.path(), "s");
    (folder, store)
}

#[tokio::test]
async fn the_lock_names_its_holder_and_ends_with_it() {
    let (_folder, store) = folder();
    let first = open(&store).await.unwrap();
    assert!(open(&store).await.err().unwrap().to_string().contains("locked by ada on"));
    drop(first);
    open(&store).await.unwrap();
}

#[cfg(unix)]
#[tokio::test]
async fn every_file_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, store) = folder();
    apply(&Bench::default(), &store, &[item(NAMED, "a")]).await;
    for name in ["s.json", "s.journal", "s.lock", "s.history/1.json"] {
        assert_eq!(fs::metadata(folder.path().join(name)).unwrap().permissions().mode() & 0o777, 0o600, "{name}");
    }
}

#[tokio::test]
async fn damaged_newer_and_foreign_state_is_refused_and_left_as_it_is() {
    let (folder, store) = folder();
    apply(&Bench::default(), &store, &[item(NAMED, "a")]).await;
    let path = folder.path().join("s.json");
    let good = fs::read_to_string(&path).unwrap();
    let cases = [
        (good[..good.len() / 2].to_owned(), "is damaged"),
        (String::new(), "is damaged"),
        (good.replace("\"formatVersion\": 1", "\"formatVersion\": 2"), "has format 2"),
        (good.replace("\"account\": \"account\"", "\"account\": \"other\""), "in account other"),
    ];
    for (text, expected) in cases {
        fs::write(&path, &text).unwrap();
        let error = open(&store).await.err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[tokio::test]
async fn a_torn_last_line_is_dropped_and_a_damaged_or_missing_one_is_an_error() {
    let (folder, store) = folder();
    let bench = Bench::default();
    apply(&bench, &store, &[]).await;
    let (journal, line) = (folder.path().join("s.journal"), |serial| format!("{{\"serial\":{serial},\"edits\":[]}}\n"));
    for text in [format!("garbage\n{}", line(2)), line(3)] {
        fs::write(&journal, text).unwrap();
        assert!(matches!(load(&store).await, Err(Error::Damaged { .. })));
    }
    fs::write(&journal, format!("{}{{\"serial\":3,\"ed", line(2))).unwrap();
    assert_eq!(load(&store).await.unwrap().unwrap().serial, 2);
    apply(&bench, &store, &[item(NAMED, "a")]).await;
    assert_eq!(load(&store).await.unwrap().unwrap().resources.len(), 1);
}

#[tokio::test]
async fn restoring_brings_back_what_was_forgotten_and_forgets_nothing_newer() {
    let (_folder, store) = folder();
    let bench = Bench::default();
    apply(&bench, &store, &[item(NAMELESS, "a")]).await;
    let earlier = store.history().await.unwrap().pop().unwrap().serial;
    apply(&bench, &store, &[item(NAMELESS, "a"), item(NAMELESS, "b")]).await;
    let mut state = load(&store).await.unwrap().unwrap();
    state.forget(&"a".into()).unwrap();
    state.restore(load_checkpoint(&store, earlier).await.unwrap());
    assert_eq!(state.within(None).iter().map(|record| record.address.as_str()).collect::<Vec<_>>(), ["a", "b"]);
}

/// Every later release must open these files, whole.
#[tokio::test]
async fn format_1_opens() {
    let store = FolderStore::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures"), "format-1");
    let state = load(&store).await.unwrap().unwrap();
    let expected = include_str!("../fixtures/format-1.replayed.json");
    assert_eq!(serde_json::to_value(state).unwrap(), serde_json::from_str::<serde_json::Value>(expected).unwrap());
}
