use std::sync::Arc;

use async_trait::async_trait;

use super::{Checkpoint, Holder, Store, Stored, Writer};
use crate::Error;

/// A write to a store.
#[derive(Clone, Copy, Debug)]
pub enum Write<'a> {
    /// A line of the journal.
    Line(&'a [u8]),
    /// The whole state.
    Checkpoint(&'a [u8]),
}

/// Is told of each write, and can hold it up: for audits, measurements and crash tests.
#[async_trait]
pub trait Watcher: Send + Sync {
    /// Called before the write, and with `done` set once it is durable.
    async fn notice(&self, write: Write<'_>, done: bool);
}

/// A store, or its writer, with a [`Watcher`].
pub struct Watched<T>(pub T, pub Arc<dyn Watcher>);

#[async_trait]
impl Store for Watched<Arc<dyn Store>> {
    fn location(&self) -> String {
        self.0.location()
    }

    async fn load(&self) -> Result<Stored, Error> {
        self.0.load().await
    }

    async fn lock(&self, holder: &Holder) -> Result<Box<dyn Writer>, Error> {
        Ok(Box::new(Watched(self.0.lock(holder).await?, self.1.clone())))
    }

    async fn unlock(&self) -> Result<Option<Holder>, Error> {
        self.0.unlock().await
    }

    async fn history(&self) -> Result<Vec<Checkpoint>, Error> {
        self.0.history().await
    }

    async fn checkpoint(&self, serial: u64) -> Result<Vec<u8>, Error> {
        self.0.checkpoint(serial).await
    }
}

#[async_trait]
impl Writer for Watched<Box<dyn Writer>> {
    async fn append(&mut self, line: Vec<u8>) -> Result<(), Error> {
        self.1.notice(Write::Line(&line), false).await;
        self.0.append(line.clone()).await?;
        self.1.notice(Write::Line(&line), true).await;
        Ok(())
    }

    async fn checkpoint(&mut self, serial: u64, bytes: Vec<u8>) -> Result<(), Error> {
        self.1.notice(Write::Checkpoint(&bytes), false).await;
        self.0.checkpoint(serial, bytes.clone()).await?;
        self.1.notice(Write::Checkpoint(&bytes), true).await;
        Ok(())
    }

    async fn lost(&mut self) -> Error {
        self.0.lost().await
    }

    async fn release(self: Box<Self>) -> Result<(), Error> {
        self.0.release().await
    }
}
