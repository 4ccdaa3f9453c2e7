use std::fmt;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Error;

/// How many earlier checkpoints a store keeps.
pub const KEPT_CHECKPOINTS: usize = 50;

/// Keeps the bytes of one stack's state: a checkpoint, and a journal of what has happened since.
#[async_trait]
pub trait Store: Send + Sync {
    /// Where it is, for messages.
    fn location(&self) -> String;

    /// Reads the state without a lock and without writing. The journal may begin before the checkpoint, but must leave
    /// no gap after it, even while a writer is at work.
    async fn load(&self) -> Result<Stored, Error>;

    /// Takes the lock, or fails with [`Error::Locked`]. The lock must lapse by itself when its holder dies.
    async fn lock(&self, holder: &Holder) -> Result<Box<dyn Writer>, Error>;

    /// Takes the lock away, so that its holder can write no more, and says who that was.
    async fn unlock(&self) -> Result<Option<Holder>, Error>;

    /// The checkpoints that are kept, oldest first.
    async fn history(&self) -> Result<Vec<Checkpoint>, Error>;

    /// The bytes of one of them.
    async fn checkpoint(&self, serial: u64) -> Result<Vec<u8>, Error>;
}

/// The right to write. Each write is durable when it returns, and fails if the lock has been lost.
#[async_trait]
pub trait Writer: Send + Sync {
    /// Adds one line to the journal.
    async fn append(&mut self, line: Vec<u8>) -> Result<(), Error>;

    /// Replaces the checkpoint in one step, keeps it in the history and empties the journal.
    async fn checkpoint(&mut self, serial: u64, bytes: Vec<u8>) -> Result<(), Error>;

    /// Returns once the lock is known to be lost, if that can happen. It can be dropped and called again.
    async fn lost(&mut self) -> Error {
        std::future::pending().await
    }

    /// Gives up the lock.
    async fn release(self: Box<Self>) -> Result<(), Error>;
}

/// State as a store holds it.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    /// The last checkpoint.
    pub checkpoint: Option<Vec<u8>>,
    /// The journal's lines, joined.
    pub journal: Vec<u8>,
}

/// An entry in a store's history.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Checkpoint {
    /// The state's serial.
    pub serial: u64,
    /// When it was written.
    pub written: Timestamp,
}

/// Who holds a lock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holder {
    /// A person or a role.
    pub who: String,
    /// The machine.
    pub host: String,
    /// The process.
    pub pid: u32,
    /// When it asked for the lock.
    pub since: Timestamp,
}

impl Holder {
    /// This process, acting for `who`.
    pub fn new(who: impl Into<String>) -> Self {
        let host = gethostname::gethostname().to_string_lossy().into_owned();
        Self { who: who.into(), host, pid: std::process::id(), since: Timestamp::now() }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {} (process {}) since {:.0}", self.who, self.host, self.pid, self.since)
    }
}
