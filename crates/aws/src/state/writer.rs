//! Holding the lease.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use eksctl_engine::state::{Holder, KEPT_CHECKPOINTS, Writer};
use eksctl_engine::{Error, Fault};
use futures::future::try_join;
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::log::{FENCE, Note, Record};
use super::objects::Condition;
use super::{CHECKPOINT, S3Store, history_suffix};

pub struct S3Writer {
    lease: Arc<Lease>,
    /// That of the checkpoint, if there is one.
    etag: Option<String>,
    /// An earlier holder may still have a checkpoint on its way.
    contested: bool,
    /// Ends with the writer, or with the fault that lost the lease.
    renewal: JoinSet<Fault>,
}

struct Lease {
    store: S3Store,
    note: Note,
    /// The number of our last record; `None` once the lease is lost or released.
    last: Mutex<Option<u64>>,
}

fn lost() -> Fault {
    Fault::refused("another run has taken its lock").hint("wait for that run, then run the command again")
}

impl Lease {
    async fn write(&self, body: &[u8], note: &Note) -> Result<u64, Fault> {
        let mut last = self.last.lock().await;
        // Until the outcome is known, the number may be ours or anyone's.
        let number = last.take().ok_or_else(lost)?.saturating_add(1);
        if !self.store.log().write(number, body, note).await? {
            return Err(lost());
        }
        *last = note.holder.as_ref().map(|_| number);
        Ok(number)
    }

    async fn renew(&self) -> Result<u64, Fault> {
        self.write(&[], &self.note).await
    }

    /// Tidying only: what stays behind is harmless, and the next run tries again.
    async fn remove(&self, before: u64, is_spent: impl Fn(&Record) -> bool) {
        let remove = async {
            let records = self.store.log().list().await?.into_iter();
            self.store
                .objects
                .delete(records.filter(|r| r.number < before && is_spent(r)).map(|r| r.suffix).collect())
                .await
        };
        if let Err(fault) = remove.await {
            tracing::warn!("old records of the state's log were not removed: {fault}");
        }
    }
}

impl S3Writer {
    /// Takes the lease, or names its holder. A holder that has stopped renewing is waited out, so that the run after a
    /// crash needs no flag.
    pub async fn take(store: &S3Store, holder: &Holder) -> Result<Result<Self, Holder>, Fault> {
        let (log, note, mut watched) = (store.log(), Note::new(Some(holder.clone()), store.lease), None);
        let (number, took_over) = loop {
            let tail = log.tail().await?;
            match tail.holder.clone().filter(|_| !tail.left.is_zero()) {
                Some(other) if *watched.get_or_insert(tail.number) != tail.number => return Ok(Err(other)),
                Some(other) => {
                    tracing::info!("watching whether {other} still renews the lock");
                    sleep(tail.left.min(Duration::from_millis(500))).await;
                }
                None => {
                    if let Some(number) = log.follow(&tail, &note).await? {
                        break (number, tail.holder.is_some());
                    }
                }
            }
        };
        let lease = Arc::new(Lease { store: store.clone(), note, last: Mutex::new(Some(number)) });
        let checks = log.check_conditions(number, if took_over { FENCE } else { &[] }, &lease.note);
        let (checkpoint, records) = match futures::try_join!(store.objects.get(CHECKPOINT), log.list(), checks) {
            Ok((checkpoint, records, ())) => (checkpoint, records),
            Err(fault) => return lease.write(&[], &Note { holder: None, ..lease.note.clone() }).await.and(Err(fault)),
        };
        // Any fence counts: the run that wrote it may have ended before it wrote anything else.
        let contested = records.iter().any(|record| !record.is_empty() && !record.is_line());
        let (mut renewal, renewed) = (JoinSet::new(), lease.clone());
        renewal.spawn(async move {
            loop {
                sleep(renewed.note.lease / 5).await;
                if let Err(fault) = renewed.renew().await {
                    tracing::debug!("the lock is no longer renewed: {fault}");
                    return fault;
                }
            }
        });
        Ok(Ok(Self { lease, etag: checkpoint.map(|object| object.etag), contested, renewal }))
    }

    async fn replace_checkpoint(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let condition = self.etag.as_deref().map_or(Condition::Absent, Condition::Unchanged);
        let etag = self.lease.store.objects.put(CHECKPOINT, bytes, &self.lease.note.id, condition).await?;
        let changed =
            || Fault::refused("it was written by someone who did not hold its lock").hint("run the command again");
        (self.etag, self.contested) = (Some(etag.ok_or_else(changed)?), false);
        Ok(())
    }

    async fn write_line(&mut self, line: &[u8]) -> Result<(), Fault> {
        // One more newline gives the checkpoint another ETag, which the earlier holder's put no longer matches.
        if self.contested
            && let Some(checkpoint) = self.lease.store.objects.get(CHECKPOINT).await?
        {
            self.replace_checkpoint(&[&checkpoint.bytes, &b"\n"[..]].concat()).await?;
        }
        self.lease.write(line, &self.lease.note).await.map(drop)
    }

    async fn write_checkpoint(&mut self, serial: u64, bytes: &[u8]) -> Result<(), Fault> {
        let number = self.lease.renew().await?;
        self.replace_checkpoint(bytes).await?;
        let (store, suffix) = (&self.lease.store, history_suffix(serial));
        let keep = store.objects.try_put(&suffix, bytes, &self.lease.note.id, Condition::Absent);
        let (kept, ()) = tokio::join!(try_join(keep, store.kept()), self.lease.remove(number, Record::is_line));
        let earlier = kept?.1.into_iter().rev().filter(|kept| kept.serial != serial).skip(KEPT_CHECKPOINTS - 1);
        if let Err(fault) = store.objects.delete(earlier.map(|old| history_suffix(old.serial)).collect()).await {
            tracing::warn!("old checkpoints were not removed: {fault}");
        }
        Ok(())
    }
}

#[async_trait]
impl Writer for S3Writer {
    async fn append(&mut self, line: Vec<u8>) -> Result<(), Error> {
        self.write_line(&line).await.map_err(|fault| self.lease.store.error(fault))
    }

    async fn checkpoint(&mut self, serial: u64, bytes: Vec<u8>) -> Result<(), Error> {
        self.write_checkpoint(serial, &bytes).await.map_err(|fault| self.lease.store.error(fault))
    }

    async fn lost(&mut self) -> Error {
        let fault = self.renewal.join_next().await.and_then(Result::ok).unwrap_or_else(lost);
        self.lease.store.error(fault)
    }

    async fn release(self: Box<Self>) -> Result<(), Error> {
        let lease = &self.lease;
        let released = lease.write(&[], &Note { holder: None, ..lease.note.clone() }).await;
        lease.remove(released.map_err(|fault| lease.store.error(fault))?, Record::is_empty).await;
        Ok(())
    }
}
