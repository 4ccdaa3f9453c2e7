//! What the steps of one apply share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::OwnedMutexGuard;

use super::reader::Reader;
use crate::input::Reference;
use crate::registry::Registered;
use crate::state::{Dependency, Edit, Journal, Record};
use crate::{Address, CancellationToken, Fault, Fields, Live, Node, Pace, Plan, Registry, Target};

pub(super) struct Run<'a> {
    pub plan: &'a Plan,
    /// Cancelled by the caller, or when no step can go on.
    pub halt: CancellationToken,
    journal: Journal,
    /// The token and record of each address whose step has finished.
    provided: Mutex<HashMap<Address, (String, Record)>>,
    readers: Mutex<HashMap<&'static str, Arc<Reader>>>,
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

/// Why a step did not finish.
pub(super) enum Stop {
    Failed(Box<Fault>),
    Interrupted,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Failed(Box::new(fault))
    }
}

/// One step's view of the run.
pub(super) struct Job<'a> {
    pub run: &'a Run<'a>,
    pub registry: &'a Registry,
    pub kind: &'a Registered,
    pub pace: Pace,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Run<'a> {
    pub fn new(plan: &'a Plan, halt: CancellationToken, journal: Journal) -> Self {
        let (provided, readers, turns) = Default::default();
        Self { plan, halt, journal, provided, readers, turns }
    }

    /// Makes edits durable. If that fails, the whole run stops.
    pub async fn write(&self, edits: Vec<Edit>) -> Result<(), Stop> {
        if self.journal.write(edits).await {
            return Ok(());
        }
        self.halt.cancel();
        Err(Stop::Interrupted)
    }

    pub async fn put(&self, token: &str, record: &Record) -> Result<(), Stop> {
        self.write(vec![Edit::Put(token.to_owned(), Box::new(record.clone()))]).await
    }

    /// Runs `work` unless or until the run is halted. Dropping it is as safe as a crash.
    pub async fn unless_halted<T>(&self, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Stop> {
        tokio::select! {
            biased;
            () = self.halt.cancelled() => Err(Stop::Interrupted),
            result = work => Ok(result?),
        }
    }

    pub fn provide(&self, token: String, record: Record) {
        locked(&self.provided).insert(record.address.clone(), (token, record));
    }

    pub fn has_successor(&self, address: &Address, token: &str) -> bool {
        locked(&self.provided).get(address).is_some_and(|(other, _)| other != token)
    }

    /// A step that was left out or did not finish leaves its resource as the plan saw it.
    fn with<T>(&self, address: &Address, take: impl FnOnce(&String, &Record) -> Option<T>) -> Option<T> {
        match locked(&self.provided).get(address) {
            Some((token, record)) => take(token, record),
            None => self.plan.snapshot.at(address).and_then(|(token, record, _)| take(token, record)),
        }
    }

    pub fn output(&self, reference: &Reference) -> Option<String> {
        self.with(&reference.address, |_, record| record.output(&reference.output))
    }

    pub fn resolve(&self, node: &Node) -> Result<Fields, Fault> {
        let resolve = |(name, expr): (&String, &crate::input::Expr)| match expr.resolve(&|r| self.output(r)) {
            Some(value) => Ok((name.clone(), value)),
            None => {
                let missing = expr.references().into_iter().find(|reference| self.output(reference).is_none());
                let what = missing.map(|r| format!("the {} of {}", r.output, r.address)).unwrap_or_default();
                Err(Fault::refused(format!("{name} needs {what}, which was not reported")))
            }
        };
        node.fields.iter().map(resolve).collect()
    }

    pub fn dependencies(&self, node: &Node) -> Vec<Dependency> {
        let dependency = |address: &Address| {
            self.with(address, |token, _| Some(Dependency { address: address.clone(), token: token.clone() }))
        };
        node.dependencies().into_iter().filter_map(dependency).collect()
    }

    /// Waits until the service is free to work on a resource with this spec.
    pub async fn turn(&self, kind: &Registered, spec: &Fields) -> Result<Option<OwnedMutexGuard<()>>, Stop> {
        if kind.rules.serial.is_empty() {
            return Ok(None);
        }
        let values: Vec<_> = kind.rules.serial.iter().map(|field| spec.get(*field)).collect();
        let turn = locked(&self.turns).entry(format!("{} {values:?}", kind.name)).or_default().clone();
        self.unless_halted(async { Ok(Some(turn.lock_owned().await)) }).await
    }
}

impl Job<'_> {
    pub async fn read(&self, target: Target<Fields>) -> Result<Option<Live<Fields>>, Fault> {
        let reader = locked(&self.run.readers).entry(self.kind.name).or_default().clone();
        reader.read(self.kind, target, &self.pace).await
    }
}
