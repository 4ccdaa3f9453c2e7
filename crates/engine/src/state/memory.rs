use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use jiff::Timestamp;

use super::{Checkpoint, Holder, KEPT_CHECKPOINTS, Store, Stored, Writer};
use crate::{CancellationToken, Error};

/// State that lasts as long as the process, for tests and trial runs. Clones share it.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    stored: Stored,
    history: BTreeMap<u64, (Timestamp, Vec<u8>)>,
    holder: Option<Holder>,
    /// Cancelled when the lock is taken away.
    term: CancellationToken,
}

const LOST: &str = "the lock was lost";

struct MemoryWriter {
    store: MemoryStore,
    term: CancellationToken,
}

impl MemoryStore {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn error(&self, reason: &str) -> Error {
        Error::Store { location: self.location(), reason: reason.to_owned(), hint: None }
    }
}

#[async_trait]
impl Store for MemoryStore {
    fn location(&self) -> String {
        "memory".to_owned()
    }

    async fn load(&self) -> Result<Stored, Error> {
        Ok(self.contents().stored.clone())
    }

    async fn lock(&self, holder: &Holder) -> Result<Box<dyn Writer>, Error> {
        let mut contents = self.contents();
        if contents.holder.is_some() {
            return Err(Error::Locked { location: self.location(), holder: contents.holder.clone() });
        }
        contents.holder = Some(holder.clone());
        Ok(Box::new(MemoryWriter { store: self.clone(), term: contents.term.clone() }))
    }

    async fn unlock(&self) -> Result<Option<Holder>, Error> {
        let mut contents = self.contents();
        std::mem::take(&mut contents.term).cancel();
        Ok(contents.holder.take())
    }

    async fn history(&self) -> Result<Vec<Checkpoint>, Error> {
        Ok(self.contents().history.iter().map(|(&serial, &(written, _))| Checkpoint { serial, written }).collect())
    }

    async fn checkpoint(&self, serial: u64) -> Result<Vec<u8>, Error> {
        let bytes = self.contents().history.get(&serial).map(|(_, bytes)| bytes.clone());
        bytes.ok_or_else(|| self.error("no such checkpoint"))
    }
}

impl MemoryWriter {
    fn contents(&self) -> Result<MutexGuard<'_, Contents>, Error> {
        Some(self.store.contents()).filter(|_| !self.term.is_cancelled()).ok_or_else(|| self.store.error(LOST))
    }
}

#[async_trait]
impl Writer for MemoryWriter {
    async fn append(&mut self, line: Vec<u8>) -> Result<(), Error> {
        self.contents()?.stored.journal.extend(line);
        Ok(())
    }

    async fn checkpoint(&mut self, serial: u64, bytes: Vec<u8>) -> Result<(), Error> {
        let mut contents = self.contents()?;
        contents.history.insert(serial, (Timestamp::now(), bytes.clone()));
        if contents.history.len() > KEPT_CHECKPOINTS {
            contents.history.pop_first();
        }
        contents.stored = Stored { checkpoint: Some(bytes), journal: Vec::new() };
        Ok(())
    }

    async fn lost(&mut self) -> Error {
        self.term.cancelled().await;
        self.store.error(LOST)
    }

    async fn release(self: Box<Self>) -> Result<(), Error> {
        Ok(())
    }
}

impl Drop for MemoryWriter {
    fn drop(&mut self) {
        if let Ok(mut contents) = self.contents() {
            contents.holder = None;
        }
    }
}
