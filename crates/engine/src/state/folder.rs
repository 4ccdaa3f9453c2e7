//! State in a folder, under a lock that the operating system drops with its process.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;

use super::{Checkpoint, Holder, KEPT_CHECKPOINTS, Store, Stored, Writer};
use crate::Error;

/// Keeps `NAME.json`, with `NAME.journal`, `NAME.lock` and `NAME.history/` beside it.
#[derive(Clone, Debug)]
pub struct FolderStore {
    folder: PathBuf,
    name: String,
}

struct FolderWriter {
    store: FolderStore,
    journal: Arc<File>,
    lock: File,
}

impl FolderStore {
    /// The state called `name` in `folder`, which is made at the first write.
    pub fn new(folder: impl Into<PathBuf>, name: impl Into<String>) -> Self {
        Self { folder: folder.into(), name: name.into() }
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.name))
    }

    fn kept(&self, serial: u64) -> PathBuf {
        self.path("history").join(format!("{serial}.json"))
    }

    async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Self) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let store = self.clone();
        let result = tokio::task::spawn_blocking(move || job(&store)).await.unwrap_or_else(|e| Err(e.into()));
        result.map_err(|error| Error::Store {
            location: self.location(),
            reason: error.to_string(),
            hint: Some("check the folder's permissions and free space, then run the command again".to_owned()),
        })
    }

    fn try_lock(&self) -> io::Result<Result<File, Option<Holder>>> {
        let lock = open_private(&self.path("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Ok(lock)),
            Err(TryLockError::WouldBlock) => Ok(Err(serde_json::from_reader(lock).ok())),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn list(&self) -> io::Result<Vec<Checkpoint>> {
        let mut kept = Vec::new();
        for entry in if_present(fs::read_dir(self.path("history")))?.into_iter().flatten() {
            let entry = entry?;
            if let Some(serial) = entry.file_name().to_str().and_then(|name| name.strip_suffix(".json")?.parse().ok()) {
                let written = Timestamp::try_from(entry.metadata()?.modified()?).unwrap_or_default();
                kept.push(Checkpoint { serial, written });
            }
        }
        kept.sort_by_key(|checkpoint| checkpoint.serial);
        Ok(kept)
    }

    /// Temporary files are readable by their owner alone, and keep that mode.
    fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }

    fn sync_folder(&self) -> io::Result<()> {
        if cfg!(unix) { File::open(&self.folder)?.sync_all() } else { Ok(()) }
    }
}

#[async_trait]
impl Store for FolderStore {
    fn location(&self) -> String {
        self.path("json").display().to_string()
    }

    async fn load(&self) -> Result<Stored, Error> {
        self.run(|store| {
            // The journal first: a checkpoint written in between then covers it.
            let journal = if_present(fs::read(store.path("journal")))?.unwrap_or_default();
            Ok(Stored { journal, checkpoint: if_present(fs::read(store.path("json")))? })
        })
        .await
    }

    async fn lock(&self, holder: &Holder) -> Result<Box<dyn Writer>, Error> {
        let holder = holder.clone();
        let taken = self.run(move |store| {
            fs::create_dir_all(&store.folder)?;
            let mut lock = match store.try_lock()? {
                Ok(lock) => lock,
                Err(other) => return Ok(Err(other)),
            };
            lock.set_len(0)?;
            lock.write_all(&serde_json::to_vec(&holder)?)?;
            let journal = Arc::new(open_private(&store.path("journal"))?);
            store.sync_folder()?;
            Ok(Ok(FolderWriter { store: store.clone(), journal, lock }))
        });
        Ok(Box::new(taken.await?.map_err(|holder| Error::Locked { location: self.location(), holder })?))
    }

    async fn unlock(&self) -> Result<Option<Holder>, Error> {
        let Some(Err(holder)) = self.run(|store| if_present(store.try_lock())).await? else { return Ok(None) };
        let by = holder.map(|holder| format!(": {holder}")).unwrap_or_default();
        Err(Error::Store {
            location: self.location(),
            reason: format!("a process that is still running holds its lock{by}"),
            hint: Some("stop that process: the lock of a folder ends with it".to_owned()),
        })
    }

    async fn history(&self) -> Result<Vec<Checkpoint>, Error> {
        self.run(Self::list).await
    }

    async fn checkpoint(&self, serial: u64) -> Result<Vec<u8>, Error> {
        self.run(move |store| fs::read(store.kept(serial))).await
    }
}

#[async_trait]
impl Writer for FolderWriter {
    async fn append(&mut self, line: Vec<u8>) -> Result<(), Error> {
        let journal = self.journal.clone();
        self.store.run(move |_| (&*journal).write_all(&line).and_then(|()| journal.sync_data())).await
    }

    async fn checkpoint(&mut self, serial: u64, bytes: Vec<u8>) -> Result<(), Error> {
        let journal = self.journal.clone();
        let write = move |store: &FolderStore| {
            fs::create_dir_all(store.path("history"))?;
            store.replace(&store.kept(serial), &bytes)?;
            store.replace(&store.path("json"), &bytes)?;
            store.sync_folder()?;
            journal.set_len(0)?;
            journal.sync_all()?;
            store
                .list()?
                .iter()
                .rev()
                .skip(KEPT_CHECKPOINTS)
                .try_for_each(|old| fs::remove_file(store.kept(old.serial)))
        };
        self.store.run(write).await
    }

    async fn release(self: Box<Self>) -> Result<(), Error> {
        let lock = self.lock;
        self.store.run(move |_| lock.set_len(0).and_then(|()| lock.unlock())).await
    }
}

fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
