//! Holding the lock, and writing ahead.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep};

use super::codec::{self, Line};
use super::{Edit, Holder, Identity, State, Store, Writer};
use crate::Error;

/// A stack's state under its lock. End it with [`Session::close`]: a lease that is only dropped takes a while to lapse.
pub struct Session {
    location: String,
    state: State,
    writer: Box<dyn Writer>,
    /// The highest serial that a deleted checkpoint left behind. Counting on from it, old lines are never replayed.
    floor: u64,
    /// The store's checkpoint is the state, with nothing in the journal.
    clean: bool,
    /// A write failed, so what the store holds is unknown and nothing more may be written.
    broken: bool,
}

impl Session {
    /// Takes the lock, waiting up to `patience`, and loads the state of `stack`, which is new if the store has none.
    pub async fn open(store: &dyn Store, stack: Identity, holder: &Holder, patience: Duration) -> Result<Self, Error> {
        Self::enter(store, stack, (holder, patience), false).await
    }

    /// Like [`open`](Self::open), for the place that state is moving to. What an earlier move left there counts as no state.
    pub async fn receive(
        store: &dyn Store,
        stack: Identity,
        holder: &Holder,
        patience: Duration,
    ) -> Result<Self, Error> {
        Self::enter(store, stack, (holder, patience), true).await
    }

    async fn enter(
        store: &dyn Store,
        stack: Identity,
        (holder, patience): (&Holder, Duration),
        receiving: bool,
    ) -> Result<Self, Error> {
        let start = Instant::now();
        let writer = loop {
            match store.lock(holder).await {
                Err(Error::Locked { holder, .. }) if start.elapsed() < patience => {
                    tracing::info!(?holder, "waiting for the lock");
                    let pause = (start.elapsed() / 4).clamp(Duration::from_millis(50), Duration::from_secs(2));
                    sleep(pause.mul_f64(0.5 + fastrand::f64())).await;
                }
                result => break result?,
            }
        };
        match Self::read(store, stack, receiving).await {
            Ok((state, floor, clean)) => {
                Ok(Self { location: store.location(), state, writer, floor, clean, broken: false })
            }
            Err(error) => writer.release().await.and(Err(error)),
        }
    }

    async fn read(store: &dyn Store, stack: Identity, receiving: bool) -> Result<(State, u64, bool), Error> {
        let stored = store.load().await?;
        let found = match codec::decode(&stored, &store.location()) {
            Err(Error::Moved { .. }) if receiving => None,
            found => found?,
        };
        let clean = found.is_some() && stored.journal.is_empty();
        let mut floor = 0;
        if found.is_none() {
            let lines = codec::lines(&stored.journal).flatten().map(|line| line.serial);
            floor = lines.chain(store.history().await?.iter().map(|kept| kept.serial)).max().unwrap_or(0);
        }
        Ok((State::of(stack, found, &store.location())?, floor, clean))
    }

    /// The state.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Where it is kept.
    pub fn location(&self) -> &str {
        &self.location
    }

    /// Replaces the state as a whole.
    pub async fn save(&mut self, state: State) -> Result<(), Error> {
        self.state = State { serial: self.state.serial.max(state.serial).max(self.floor).saturating_add(1), ..state };
        self.clean = false;
        self.checkpoint().await
    }

    /// Gives up the lock.
    pub async fn close(self) -> Result<(), Error> {
        let released = self.writer.release().await;
        // The failed write has been reported, and the lock lapses by itself.
        if self.broken { Ok(()) } else { released }
    }

    pub(crate) async fn checkpoint(&mut self) -> Result<(), Error> {
        if self.broken {
            let reason = "an earlier write failed".to_owned();
            return Err(Error::Store { location: self.location.clone(), reason, hint: None });
        }
        if !self.clean {
            let bytes = codec::with_newline(serde_json::to_vec_pretty(&self.state), &self.location)?;
            self.broken = true;
            self.writer.checkpoint(self.state.serial, bytes).await?;
            (self.clean, self.broken) = (true, false);
        }
        Ok(())
    }

    /// Writes what the steps send until the last [`Journal`] is dropped. All that arrives during one flush goes into
    /// the next, so a step costs the same in a stack of any size.
    pub(crate) async fn serve(&mut self, mut inbox: Inbox) -> Result<(), Error> {
        let mut waiting = Vec::new();
        loop {
            // Steps that retry a call write nothing, and would go on beside whoever has the lock now.
            tokio::select! {
                biased;
                count = inbox.0.recv_many(&mut waiting, usize::MAX) => if count == 0 { return Ok(()) },
                error = self.writer.lost() => {
                    self.broken = true;
                    return Err(error);
                }
            }
            let (edits, receipts): (Vec<_>, Vec<_>) = waiting.drain(..).unzip();
            self.append(edits.into_iter().flatten().collect()).await?;
            receipts.into_iter().for_each(|receipt| _ = receipt.send(()));
        }
    }

    pub(crate) async fn append(&mut self, edits: Vec<Edit>) -> Result<(), Error> {
        let line = Line { serial: self.state.serial.saturating_add(1), edits };
        let bytes = codec::with_newline(serde_json::to_vec(&line), &self.location)?;
        (self.clean, self.broken) = (false, true);
        self.writer.append(bytes).await?;
        (self.state.serial, self.broken) = (line.serial, false);
        line.edits.into_iter().for_each(|edit| self.state.apply(edit));
        Ok(())
    }
}

impl State {
    /// What was `found` at `location` if it is the state of `stack`, or a new state if nothing was.
    pub fn of(stack: Identity, found: Option<State>, location: &str) -> Result<Self, Error> {
        match found {
            None => Ok(Self::new(stack)),
            Some(state) if state.stack.same_place(&stack) => Ok(state),
            Some(state) => Err(Error::OtherStack {
                location: location.to_owned(),
                recorded: Box::new(state.stack),
                current: Box::new(stack),
            }),
        }
    }
}

type Request = (Vec<Edit>, oneshot::Sender<()>);

/// The steps' end of the journal.
#[derive(Clone)]
pub(crate) struct Journal(mpsc::UnboundedSender<Request>);

/// The session's end.
pub(crate) struct Inbox(mpsc::UnboundedReceiver<Request>);

impl Journal {
    pub fn channel() -> (Self, Inbox) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), Inbox(receiver))
    }

    /// Returns once the edits are durable, or `false` if the store has failed.
    #[must_use]
    pub async fn write(&self, edits: Vec<Edit>) -> bool {
        let (receipt, flushed) = oneshot::channel();
        self.0.send((edits, receipt)).is_ok() && flushed.await.is_ok()
    }
}
