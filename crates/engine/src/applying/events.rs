use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::{Action, Address, CancellationToken, Error, Fault, Notice};

/// How to apply.
#[derive(Clone)]
pub struct ApplyOptions {
    /// Addresses, or prefixes of them, that may be deleted or replaced although they need consent.
    pub allow_destroy: Vec<Address>,
    /// Once cancelled, nothing new starts and no wait goes on. A create call in flight is answered and recorded first.
    pub cancel: CancellationToken,
    /// Told of each step's progress. It must not block.
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Default for ApplyOptions {
    fn default() -> Self {
        Self { allow_destroy: Vec::new(), cancel: CancellationToken::new(), on_event: Arc::new(|_| {}) }
    }
}

/// One step: a replacement is two, a create and a delete.
#[derive(Clone, Debug, PartialEq)]
pub struct StepInfo {
    /// Tells it from the other steps of the run.
    pub number: usize,
    /// The resource.
    pub address: Address,
    /// The name of its kind.
    pub kind: String,
    /// Create, update or delete.
    pub action: Action,
    /// What it usually takes.
    pub typical: Duration,
    /// What the longest chain of steps that wait for it usually takes.
    pub then: Duration,
}

/// Progress of an apply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// The run begins, with this many steps.
    Began(usize),
    /// A step starts.
    Started(StepInfo),
    /// A step says what it is waiting for.
    Waiting(StepInfo, String),
    /// A step ends, after this long.
    Finished(StepInfo, Outcome, Duration),
}

/// How a step ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The resource is ready, or gone.
    Done,
    /// It was to be deleted, but holds data by now.
    Kept,
    /// It failed.
    Failed(Box<Fault>),
    /// The run was stopped. State knows what was begun.
    Interrupted,
}

/// A step that failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The step.
    pub step: StepInfo,
    /// Why.
    pub fault: Fault,
}

/// How an apply ended. Nothing is rolled back: the next run goes on from here.
#[derive(Debug, Default)]
pub struct Report {
    /// The steps that finished.
    pub done: Vec<StepInfo>,
    /// The steps that failed.
    pub failed: Vec<Failure>,
    /// The steps that were under way when the run was stopped.
    pub interrupted: Vec<StepInfo>,
    /// The steps that never started.
    pub skipped: Vec<StepInfo>,
    /// What a destroy left, and why.
    pub kept: Vec<Notice>,
    /// State could not be written, so the run stopped changing things.
    pub store_error: Option<Error>,
    /// The stack's outputs.
    pub outputs: BTreeMap<String, Value>,
    /// How long it took.
    pub elapsed: Duration,
}

impl Report {
    /// Whether the whole plan was carried out and recorded.
    pub fn is_complete(&self) -> bool {
        self.failed.is_empty() && self.interrupted.is_empty() && self.skipped.is_empty() && self.store_error.is_none()
    }
}
