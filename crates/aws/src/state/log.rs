//! The numbered records. A record's body is a journal line, a fence or nothing, and its note says who holds the lease.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use eksctl_engine::Fault;
use eksctl_engine::state::Holder;
use serde::{Deserialize, Serialize};

use super::objects::{Condition, Objects};

const FOLDER: &str = ".log/";

/// The body of a record that took the lease from a holder who had not released it. It is never removed, since that
/// holder may only be asleep, and its number is what stops it. A listing tells it from the others by its size.
pub const FENCE: &[u8] = b"\n";

pub struct Log<'a>(pub &'a Objects);

pub struct Record {
    pub number: u64,
    pub suffix: String,
    size: i64,
}

/// What a record says of the lease.
#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    /// Unique to the writer.
    pub id: String,
    /// Unset when it releases the lease.
    pub holder: Option<Holder>,
    pub lease: Duration,
}

/// The last record.
pub struct Tail {
    pub number: u64,
    pub holder: Option<Holder>,
    /// How long its lease still runs.
    pub left: Duration,
}

impl Record {
    pub fn is_line(&self) -> bool {
        self.size > FENCE.len() as i64
    }

    pub fn is_empty(&self) -> bool {
        self.size == 0
    }
}

impl Note {
    pub fn new(holder: Option<Holder>, lease: Duration) -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), holder, lease }
    }

    /// Metadata travels in a header, so it has to be ASCII.
    pub fn encode(&self) -> String {
        BASE64.encode(serde_json::to_vec(self).unwrap_or_default())
    }

    fn decode(text: &str) -> Option<Self> {
        serde_json::from_slice(&BASE64.decode(text).ok()?).ok()
    }
}

fn suffix(number: u64) -> String {
    format!("{FOLDER}{number:012}")
}

impl Log<'_> {
    /// Oldest first.
    pub async fn list(&self) -> Result<Vec<Record>, Fault> {
        let record = |listed: super::objects::Listed| {
            Some(Record {
                number: listed.suffix.strip_prefix(FOLDER)?.parse().ok()?,
                suffix: listed.suffix,
                size: listed.size,
            })
        };
        let mut records: Vec<_> = self.0.list(FOLDER).await?.into_iter().filter_map(record).collect();
        records.sort_by_key(|record| record.number);
        Ok(records)
    }

    pub async fn tail(&self) -> Result<Tail, Fault> {
        loop {
            let Some(last) = self.list().await?.pop() else {
                return Ok(Tail { number: 0, holder: None, left: Duration::ZERO });
            };
            // The last record is never removed, so one that has gone is no longer the last.
            let Some(object) = self.0.get(&last.suffix).await? else { continue };
            let note = object.note.as_deref().and_then(Note::decode);
            // S3's times are whole seconds.
            let lease = note.as_ref().map_or(Duration::ZERO, |note| note.lease.saturating_add(Duration::from_secs(1)));
            return Ok(Tail {
                number: last.number,
                holder: note.and_then(|note| note.holder),
                left: lease.saturating_sub(object.age),
            });
        }
    }

    /// Writes a record, unless someone else has written that number.
    pub async fn write(&self, number: u64, body: &[u8], note: &Note) -> Result<bool, Fault> {
        Ok(self.0.put(&suffix(number), body, &note.encode(), Condition::Absent).await?.is_some())
    }

    /// Writes the record after `tail`. Its number may have been used and removed since `tail` was read, so it counts
    /// only if it turns out to be the last.
    pub async fn follow(&self, tail: &Tail, note: &Note) -> Result<Option<u64>, Fault> {
        let (number, body) = (tail.number.saturating_add(1), if tail.holder.is_some() { FENCE } else { &[] });
        let is_last =
            self.write(number, body, note).await? && self.list().await?.pop().is_some_and(|last| last.number == number);
        Ok(is_last.then_some(number))
    }

    /// Puts a record of ours again under conditions that cannot hold. A store that takes it would let two runs write.
    pub async fn check_conditions(&self, number: u64, body: &[u8], note: &Note) -> Result<(), Fault> {
        let (suffix, note) = (suffix(number), note.encode());
        let put = |condition| self.0.try_put(&suffix, body, &note, condition);
        let wrong = Condition::Unchanged("\"00000000000000000000000000000000\"");
        match futures::future::try_join(put(Condition::Absent), put(wrong)).await? {
            (None, None) => Ok(()),
            _ => Err(Fault::refused("it ignores conditional writes, so it cannot keep two runs apart")
                .hint("use Amazon S3, or a store that honours If-None-Match and If-Match")),
        }
    }

    /// Ends the lease in its holder's place.
    pub async fn revoke(&self) -> Result<Option<Holder>, Fault> {
        loop {
            let tail = self.tail().await?;
            if tail.holder.is_none() || self.follow(&tail, &Note::new(None, Duration::ZERO)).await?.is_some() {
                return Ok(tail.holder);
            }
        }
    }
}
