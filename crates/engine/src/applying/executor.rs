//! Starts each step the moment that those before it have finished.

use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use petgraph::Direction;
use petgraph::graph::NodeIndex;
use tokio::time::Instant;
use tracing::Instrument;

use super::run::{Job, Run, Stop};
use super::{ApplyOptions, Event, Failure, Outcome, Report, StepInfo};
use crate::planning::plan::missing;
use crate::planning::schedule::Task;
use crate::planning::{Fate, Work};
use crate::state::{Edit, Journal, Session};
use crate::{Action, Class, Engine, Error, Fault, Goal, Notice, Pace, Plan};

pub(crate) async fn execute(
    engine: &Engine,
    session: &mut Session,
    plan: &Plan,
    options: &ApplyOptions,
) -> Result<Report, Error> {
    let start = Instant::now();
    // What planning learnt is written first. Until the apply has finished, the files of the last one still count.
    let mut learnt = plan.snapshot.to_store();
    if plan.preview.goal == Goal::Apply {
        learnt.files.extend(missing(&plan.files, &learnt.files));
    }
    if learnt.serial == 0 && plan.preview.goal != Goal::Apply {
        return Ok(Report::default());
    } else if learnt.serial == 0 || learnt != *session.state() {
        session.save(learnt).await?;
    } else {
        session.checkpoint().await?;
    }

    let (journal, inbox) = Journal::channel();
    let halt = options.cancel.child_token();
    let steps = async {
        let run = Run::new(plan, halt.clone(), journal);
        let report = Executor { engine, run: &run, options }.walk().await;
        (report, plan.graph.evaluate(|reference| run.output(reference)))
    };
    let writes = async { session.serve(inbox).await.inspect_err(|_| halt.cancel()) };
    let ((mut report, mut outputs), written) = tokio::join!(steps, writes);

    report.kept.extend(plan.preview.kept.clone());
    let mut edits = Vec::new();
    if !report.is_complete() {
        outputs = session.state().outputs.clone().into_iter().chain(outputs).collect();
    }
    if outputs != session.state().outputs {
        edits.push(Edit::Outputs(outputs.clone()));
    }
    let files = if plan.preview.goal == Goal::Apply { plan.files.clone() } else { Vec::new() };
    // After a destroy that kept something, a forgotten file must still not delete it unasked.
    let forgets_files = plan.preview.goal == Goal::Apply || session.state().resources.is_empty();
    if report.is_complete() && forgets_files && files != session.state().files {
        edits.push(Edit::Files(files));
    }
    report.store_error = async {
        written?;
        if !edits.is_empty() {
            session.append(edits).await?;
        }
        session.checkpoint().await
    }
    .await
    .err();
    Ok(Report { outputs, elapsed: start.elapsed(), ..report })
}

struct Executor<'a> {
    engine: &'a Engine,
    run: &'a Run<'a>,
    options: &'a ApplyOptions,
}

impl Executor<'_> {
    async fn walk(&self) -> Report {
        let steps = &self.run.plan.schedule;
        let mut unmet: Vec<_> =
            steps.node_indices().map(|s| steps.edges_directed(s, Direction::Incoming).count()).collect();
        let mut ready: BinaryHeap<_> = steps.externals(Direction::Incoming).map(|s| (steps[s].remaining, s)).collect();
        let (mut started, mut needed) = (vec![false; unmet.len()], vec![false; unmet.len()]);
        let (mut running, mut report) = (FuturesUnordered::new(), Report::default());
        (self.options.on_event)(Event::Began(steps.node_indices().filter_map(|step| self.info(step)).count()));
        loop {
            while let Some((_, step)) = ready.pop().filter(|_| !self.run.halt.is_cancelled()) {
                started[step.index()] = true;
                let is_needed = needed[step.index()];
                running.push(async move { (step, self.step(step, is_needed).await) });
            }
            let Some((step, outcome)) = running.next().await else { break };
            if matches!(outcome, Outcome::Done | Outcome::Kept) {
                for next in steps.neighbors(step) {
                    needed[next.index()] |= outcome == Outcome::Kept;
                    unmet[next.index()] -= 1;
                    if unmet[next.index()] == 0 {
                        ready.push((steps[next].remaining, next));
                    }
                }
            }
            self.record(&mut report, step, outcome);
        }
        report.skipped = steps.node_indices().filter(|s| !started[s.index()]).filter_map(|s| self.info(s)).collect();
        report
    }

    fn record(&self, report: &mut Report, step: NodeIndex, outcome: Outcome) {
        match (outcome, self.info(step)) {
            (Outcome::Failed(fault), _) => {
                if fault.class == Class::Credentials {
                    self.run.halt.cancel();
                }
                report.failed.extend(self.describe(step).map(|(step, _)| Failure { step, fault: *fault }));
            }
            (_, None) => {}
            (Outcome::Done, Some(info)) => report.done.push(info),
            (Outcome::Interrupted, Some(info)) => report.interrupted.push(info),
            (Outcome::Kept, Some(StepInfo { address, kind, .. })) => {
                report.kept.push(Notice { address, message: format!("this {kind} holds or serves data by now") });
            }
        }
    }

    /// The step, and whether it changes its resource.
    fn describe(&self, step: NodeIndex) -> Option<(StepInfo, bool)> {
        let (plan, weight) = (self.run.plan, &self.run.plan.schedule[step]);
        let (address, kind, action, changes) = match weight.task {
            Task::Provide(position) => {
                let (address, node) = plan.graph.nodes.get_index(position)?;
                let action = plan.decisions.get(position)?.change.as_ref().map(|change| change.action);
                let creates = matches!(action, Some(Action::Create | Action::Replace));
                (address, &node.kind, if creates { Action::Create } else { Action::Update }, action.is_some())
            }
            Task::Remove(position) => {
                let removal = plan.removals.get(position)?;
                (&removal.record.address, &removal.record.kind, Action::Delete, removal.fate == Fate::Delete)
            }
            Task::Skip => return None,
        };
        let (typical, then) = (weight.typical, weight.remaining - weight.typical);
        Some((
            StepInfo { number: step.index(), address: address.clone(), kind: kind.clone(), action, typical, then },
            changes,
        ))
    }

    /// Steps that only keep the books are not shown.
    fn info(&self, step: NodeIndex) -> Option<StepInfo> {
        self.describe(step).filter(|(_, changes)| *changes).map(|(info, _)| info)
    }

    /// `is_needed` says that a resource which depends on this one has been kept.
    async fn step(&self, step: NodeIndex, is_needed: bool) -> Outcome {
        let Some((info, shown)) = self.describe(step) else { return Outcome::Done };
        if is_needed {
            return Outcome::Kept;
        }
        let (start, on_event) = (Instant::now(), &self.options.on_event);
        let span = tracing::info_span!("step", address = %info.address, kind = info.kind, action = ?info.action);
        if shown {
            on_event(Event::Started(info.clone()));
        }
        let outcome =
            match Box::pin(self.perform(self.run.plan.schedule[step].task, &info)).instrument(span.clone()).await {
                Ok(outcome) => outcome,
                Err(Stop::Failed(fault)) => Outcome::Failed(fault),
                Err(Stop::Interrupted) => Outcome::Interrupted,
            };
        if shown {
            span.in_scope(|| tracing::info!(?outcome, elapsed = ?start.elapsed()));
            on_event(Event::Finished(info, outcome.clone(), start.elapsed()));
        }
        outcome
    }

    async fn perform(&self, task: Task, info: &StepInfo) -> Result<Outcome, Stop> {
        let plan = self.run.plan;
        let kind = self.engine.registry.get(&info.kind).map_err(|error| Fault::refused(error.to_string()))?;
        let (pace, last_status) = self.pace(info);
        let job = Job { run: self.run, registry: &self.engine.registry, kind, pace };
        let limit = self.engine.timing.step_timeout.unwrap_or((info.typical * 10).max(Duration::from_secs(3600)));
        let result = match task {
            Task::Provide(position) => {
                let node = &plan.graph.nodes[position];
                let (work, want) = (&plan.decisions[position].work, self.run.resolve(node)?);
                let _turn = if matches!(work, Work::Keep { .. }) { None } else { self.run.turn(kind, &want).await? };
                let provided = tokio::time::timeout(limit, job.provide(&info.address, node, work, want)).await;
                provided.map(|result| result.map(|()| Outcome::Done))
            }
            Task::Remove(position) => {
                let removal = &plan.removals[position];
                let _turn = self.run.turn(kind, &removal.record.spec).await?;
                tokio::time::timeout(limit, job.remove(removal)).await
            }
            Task::Skip => Ok(Ok(Outcome::Done)),
        };
        result.unwrap_or_else(|_| {
            let status = last_status.lock().unwrap_or_else(PoisonError::into_inner);
            let fault = Fault::refused(format!("it had not finished after {limit:?}; last seen: {status}"));
            Err(fault.hint("run the command again to go on waiting; --timeout sets how long").into())
        })
    }

    fn pace(&self, info: &StepInfo) -> (Pace, Arc<Mutex<String>>) {
        let last = Arc::new(Mutex::new("no answer".to_owned()));
        let (step, on_event, status) = (info.clone(), self.options.on_event.clone(), last.clone());
        let report = move |now: &str| {
            let before = std::mem::replace(&mut *status.lock().unwrap_or_else(PoisonError::into_inner), now.to_owned());
            if before != now {
                tracing::debug!("{now}");
                on_event(Event::Waiting(step.clone(), now.to_owned()));
            }
        };
        (Pace::new(self.engine.timing, info.typical, report), last)
    }
}
