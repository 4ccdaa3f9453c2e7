//! State in S3, on conditional writes alone. `docs/state.md` describes the layout.
//!
//! Beside the checkpoint is a log of numbered objects, each put with `If-None-Match: *`. Taking, renewing and
//! releasing the lease are records in it, like the journal's lines. Whoever takes the lease writes the very number that
//! its last holder would write next, so that holder can write no more.

mod bucket;
mod log;
mod objects;
mod writer;

use async_trait::async_trait;
use eksctl_engine::state::{Checkpoint, Holder, Store, Stored, Writer};
use eksctl_engine::{Error, Fault};
use futures::future::try_join;
use futures::{StreamExt, TryStreamExt};

use self::log::Log;
use self::objects::Objects;
use self::writer::S3Writer;
use crate::Aws;

/// Keeps `NAME.json`, with `NAME.log/` and `NAME.history/` beside it.
#[derive(Clone)]
pub struct S3Store {
    objects: Objects,
    lease: std::time::Duration,
}

const CHECKPOINT: &str = ".json";
const HISTORY: &str = ".history/";

impl S3Store {
    /// The state called `name` under `prefix`. The bucket may be in any region.
    pub fn new(aws: &Aws, bucket: &str, prefix: &str, name: &str) -> Self {
        let stem = if prefix.is_empty() { name.to_owned() } else { format!("{prefix}/{name}") };
        Self { objects: Objects::new(aws, bucket, stem), lease: std::time::Duration::from_secs(20) }
    }

    /// How long after its last renewal a lease of ours lapses. It is renewed five times as often.
    pub fn lease(self, lease: std::time::Duration) -> Self {
        Self { lease, ..self }
    }

    fn log(&self) -> Log<'_> {
        Log(&self.objects)
    }

    fn error(&self, fault: Fault) -> Error {
        let hint = match fault.is("NoSuchBucket") {
            true => Some("check its name, or make it with `eksctl-rs state move --create-bucket`".to_owned()),
            false => fault.hint.clone(),
        };
        Error::Store { location: self.location(), reason: fault.to_string(), hint }
    }

    async fn read(&self) -> Result<Stored, Fault> {
        let checkpoint = || async { Ok::<_, Fault>(self.objects.get(CHECKPOINT).await?.map(|object| object.bytes)) };
        let (records, first_read) = try_join(self.log().list(), checkpoint()).await?;
        let lines: Vec<_> =
            records.iter().filter(|record| record.is_line()).map(|r| self.objects.get(&r.suffix)).collect();
        if lines.is_empty() {
            return Ok(Stored { checkpoint: first_read, journal: Vec::new() });
        }
        // A line that has been removed meanwhile is in a checkpoint, so that is read again, last.
        let lines: Vec<_> = futures::stream::iter(lines).buffered(32).try_collect().await?;
        let journal = lines.into_iter().flatten().flat_map(|line| line.bytes).collect();
        Ok(Stored { journal, checkpoint: checkpoint().await? })
    }

    async fn kept(&self) -> Result<Vec<Checkpoint>, Fault> {
        let entry = |listed: objects::Listed| {
            let serial = listed.suffix.strip_prefix(HISTORY)?.strip_suffix(".json")?.parse().ok()?;
            Some(Checkpoint { serial, written: listed.written })
        };
        let mut kept: Vec<_> = self.objects.list(HISTORY).await?.into_iter().filter_map(entry).collect();
        kept.sort_by_key(|checkpoint| checkpoint.serial);
        Ok(kept)
    }
}

fn history_suffix(serial: u64) -> String {
    format!("{HISTORY}{serial}.json")
}

#[async_trait]
impl Store for S3Store {
    fn location(&self) -> String {
        self.objects.url(CHECKPOINT)
    }

    async fn load(&self) -> Result<Stored, Error> {
        self.read().await.map_err(|fault| self.error(fault))
    }

    async fn lock(&self, holder: &Holder) -> Result<Box<dyn Writer>, Error> {
        match S3Writer::take(self, holder).await.map_err(|fault| self.error(fault))? {
            Ok(writer) => Ok(Box::new(writer)),
            Err(holder) => Err(Error::Locked { location: self.location(), holder: Some(holder) }),
        }
    }

    async fn unlock(&self) -> Result<Option<Holder>, Error> {
        self.log().revoke().await.map_err(|fault| self.error(fault))
    }

    async fn history(&self) -> Result<Vec<Checkpoint>, Error> {
        self.kept().await.map_err(|fault| self.error(fault))
    }

    async fn checkpoint(&self, serial: u64) -> Result<Vec<u8>, Error> {
        let missing =
            || Fault::refused(format!("no checkpoint {serial} is kept")).hint("see `eksctl-rs state history`");
        let object = self.objects.get(&history_suffix(serial)).await.and_then(|object| object.ok_or_else(missing));
        Ok(object.map_err(|fault| self.error(fault))?.bytes)
    }
}
