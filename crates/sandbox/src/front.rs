//! The way of one call through the front: log, hook, faults, then the account.

use std::fs::File;
use std::io::Write;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::call::{Call, Moment, Verdict};
use crate::cloud::SharedCloud;
use crate::error::AwsError;
use crate::faults::Injector;
use crate::http::{Request, Response};
use crate::json::now;
use crate::wire::{self, Invocation};

pub(crate) type Hook = Arc<dyn Fn(&Call, Moment) -> Verdict + Send + Sync>;

/// A test that panics while it holds a lock has failed already; the rest should not fail with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Front {
    pub cloud: SharedCloud,
    pub injector: Arc<Mutex<Injector>>,
    pub latency: Duration,
    pub hook: Mutex<Option<Hook>>,
    pub calls: Mutex<Vec<Call>>,
    pub log: Option<Mutex<File>>,
    pub in_flight: (Mutex<usize>, Condvar),
}

enum Outcome {
    Answered(Response),
    Dropped,
    Stalled,
}

impl Front {
    pub(crate) async fn answer(self: Arc<Self>, request: Request) -> Option<Response> {
        *lock(&self.in_flight.0) += 1;
        // In a task of its own: on AWS too, a call whose client has gone away runs to its end.
        let outcome = tokio::spawn(async move {
            let outcome = self.process(request).await;
            *lock(&self.in_flight.0) -= 1;
            self.in_flight.1.notify_all();
            outcome
        });
        match outcome.await.ok()? {
            Outcome::Answered(response) => Some(response),
            Outcome::Dropped => None,
            Outcome::Stalled => std::future::pending().await,
        }
    }

    async fn process(&self, request: Request) -> Outcome {
        let start = now();
        let invocation = match tokio::task::block_in_place(|| Invocation::decode(request)) {
            Ok(invocation) => Arc::new(invocation),
            Err(error) => return Outcome::Answered(wire::encode_error(None, &error)),
        };
        let model = invocation.model;
        let mut call = Call {
            service: model.name,
            action: invocation.action(),
            region: invocation.region.clone(),
            start,
            end: start,
            status: 0,
            error: None,
            params: invocation.params.clone(),
        };
        self.travel().await;
        let settle = |verdict| match verdict {
            Verdict::Proceed => None,
            Verdict::Drop => Some(Outcome::Dropped),
            Verdict::Stall => Some(Outcome::Stalled),
            Verdict::Fail(error) => Some(Outcome::Answered(wire::encode_error(Some(model), &error))),
        };
        let outcome = 'outcome: {
            if let Some(outcome) = settle(self.ask_hook(&call, Moment::Before).await) {
                break 'outcome outcome;
            }
            let (before, after) = lock(&self.injector).judge(model, &call);
            if let Some(outcome) = settle(before) {
                break 'outcome outcome;
            }
            let invocation = invocation.clone();
            let response = self.cloud.run(move |cloud| cloud.answer(&invocation)).await;
            let response = response.unwrap_or_else(|error| wire::encode_error(Some(model), &error));
            note(&mut call, Some(&response));
            settle(self.ask_hook(&call, Moment::After).await).or(settle(after)).unwrap_or(Outcome::Answered(response))
        };
        self.travel().await;
        note(&mut call, if let Outcome::Answered(response) = &outcome { Some(response) } else { None });
        self.record(call, &invocation);
        outcome
    }

    /// One way of the round trip.
    async fn travel(&self) {
        if !self.latency.is_zero() {
            tokio::time::sleep(self.latency / 2).await;
        }
    }

    async fn ask_hook(&self, call: &Call, moment: Moment) -> Verdict {
        let Some(hook) = lock(&self.hook).clone() else { return Verdict::Proceed };
        let call = call.clone();
        let verdict = tokio::task::spawn_blocking(move || hook(&call, moment)).await;
        verdict.unwrap_or_else(|error| Verdict::Fail(AwsError::broken(error)))
    }

    fn record(&self, mut call: Call, invocation: &Invocation) {
        // A front with a log file may run for hours, so it keeps nothing in memory.
        let Some(log) = &self.log else { return lock(&self.calls).push(call) };
        call.params = invocation.redacted_params();
        let line = serde_json::json!(call).to_string() + "\n";
        if let Err(error) = lock(log).write_all(line.as_bytes()) {
            eprintln!("sandbox: could not write the request log: {error}");
        }
    }
}

fn note(call: &mut Call, response: Option<&Response>) {
    call.end = now();
    call.status = response.map_or(0, |response| response.status().as_u16());
    call.error = response.map_or(Some("Dropped".into()), |response| Some(wire::decode_error(response)?.code));
}
