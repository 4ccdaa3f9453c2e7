//! Polling and retrying.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::{Class, Fault};

const MINUTE: Duration = Duration::from_secs(60);

/// How long the engine waits for a service.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// How long after a write a read may still miss it.
    pub settle: Duration,
    /// The longest that a failing call is tried again, whatever its fault allows.
    pub retry_limit: Duration,
    /// The longest that one step may take. Unset, it is an hour, or ten times what the step usually takes.
    pub step_timeout: Option<Duration>,
}

impl Default for Timing {
    fn default() -> Self {
        Self { settle: Duration::from_secs(10), retry_limit: 60 * MINUTE, step_timeout: None }
    }
}

/// Waits for something slow, and tells the user what it is.
#[derive(Clone)]
pub struct Pace {
    pub(crate) timing: Timing,
    typical: Duration,
    report: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Pace {
    pub(crate) fn new(timing: Timing, typical: Duration, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { timing, typical, report: Arc::new(report) }
    }

    /// A pace for work outside any step.
    pub fn quiet(timing: Timing) -> Self {
        Self::new(timing, Duration::ZERO, |status| tracing::debug!("{status}"))
    }

    /// Shows what the step is waiting for.
    pub fn report(&self, status: &str) {
        (self.report)(status);
    }

    /// Calls `check` until it gives a value, trying again after passing faults. The step's timeout ends the wait.
    pub async fn until<T, F>(&self, mut check: impl FnMut() -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<Option<T>, Fault>>,
    {
        let start = Instant::now();
        loop {
            if let Some(value) = self.retry(&mut check).await? {
                return Ok(value);
            }
            self.pause(start).await;
        }
    }

    /// Calls `call` until it succeeds or its fault has lasted too long to be a passing one.
    pub async fn retry<T, F>(&self, mut call: impl FnMut() -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let mut retries = Retries::default();
        loop {
            match call().await {
                Ok(value) => return Ok(value),
                Err(fault) if fault.class == Class::NotFound => return Err(fault),
                Err(fault) => retries.wait(self, fault).await?,
            }
        }
    }

    /// Sleeps between two polls of a wait that began at `start`: briefly at first and near the expected end.
    pub(crate) async fn pause(&self, start: Instant) {
        let waited = start.elapsed();
        let longest = Duration::from_secs(if waited < self.typical / 2 { 10 } else { 2 });
        sleep((waited / 4).clamp(Duration::from_millis(10), longest)).await;
    }
}

/// The failures of one call so far.
#[derive(Default)]
pub(crate) struct Retries {
    /// When each class was first met. A long wait for one must not use up the patience for another.
    since: HashMap<Class, Instant>,
}

impl Retries {
    /// Sleeps before the next try, or gives the fault back if there should be none.
    pub async fn wait(&mut self, pace: &Pace, fault: Fault) -> Result<(), Fault> {
        let window = match fault.class {
            Class::Passing(window) => window,
            Class::Unsure | Class::NotFound => 2 * MINUTE,
            Class::Refused | Class::Exists | Class::Credentials | Class::Unreachable => return Err(fault),
        };
        let failing = self.since.entry(fault.class).or_insert_with(Instant::now).elapsed();
        if failing >= window.min(pace.timing.retry_limit) {
            return Err(fault);
        }
        pace.report(&format!("trying again: {fault}"));
        let pause = (failing / 3).clamp(Duration::from_millis(20), Duration::from_secs(5));
        sleep(pause.mul_f64(0.5 + fastrand::f64())).await;
        Ok(())
    }
}
