//! Stopping a run dead before and after every changing call and every journal write.
//!
//! The points are found by watching a run of the scenarios, so a new kind is covered with no code here. CI takes a
//! sample; `WHOLE=1 cargo test --test e2e crashes -- --nocapture` takes them all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use eksctl_rs::engine::state::{Watched, Watcher, Write};
use eksctl_rs::{ApplyOptions, CancellationToken, Goal};
use eksctl_sandbox::{Moment, Options, Verdict};
use serde_json::Value;

use crate::support::{Lab, Scenario, each_case, is_whole};

const DESTROY: Goal = Goal::Destroy { delete_data: true };

/// A place to stop at. It has the same name in every run, however the steps interleave.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    /// A call, or what a journal write says of a kind of resource.
    what: String,
    after: bool,
    /// Tells it from others of the same `what`: the count of such calls, or the resource's address.
    which: String,
}

type Trigger = Box<dyn FnMut(&Point) -> bool + Send>;

/// Watches the points of one run, and stops it at the first that `trigger` picks.
struct Wire {
    trigger: Mutex<Trigger>,
    seen: Mutex<BTreeSet<Point>>,
    counts: Mutex<BTreeMap<(String, bool), usize>>,
    /// The kind and address behind each token, for the edits that give only that.
    tokens: Mutex<BTreeMap<String, (String, String)>>,
    tripped: CancellationToken,
}

impl Wire {
    /// Whether the run is dead.
    fn pass(&self, point: Point) -> bool {
        let mut trigger = self.trigger.lock().unwrap();
        if !self.tripped.is_cancelled() && trigger(&point) {
            self.tripped.cancel();
        }
        self.seen.lock().unwrap().insert(point);
        self.tripped.is_cancelled()
    }

    fn pass_numbered(&self, what: String, after: bool) -> bool {
        let count =
            *self.counts.lock().unwrap().entry((what.clone(), after)).and_modify(|count| *count += 1).or_insert(1);
        self.pass(Point { what, after, which: count.to_string() })
    }

    fn pass_edit(&self, edit: &Value, after: bool) -> bool {
        let (verb, body) = edit.as_object().unwrap().iter().next().unwrap();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (stage, (kind, which)) = match (verb.as_str(), &body[1]) {
            ("put", record) => {
                let stage = if record["id"].is_null() { "intent".to_owned() } else { text(&record["phase"]) };
                (stage, (text(&record["kind"]), text(&record["address"])))
            }
            _ => (verb.clone(), self.tokens.lock().unwrap().get(&text(body)).cloned().unwrap_or_default()),
        };
        self.pass(Point { what: format!("journal: {stage} {kind}"), after, which })
    }
}

#[async_trait]
impl Watcher for Wire {
    async fn notice(&self, write: Write<'_>, done: bool) {
        let dead = match write {
            Write::Checkpoint(_) => self.pass_numbered("checkpoint".to_owned(), done),
            Write::Line(line) => {
                let line: Value = serde_json::from_slice(line).unwrap();
                line["edits"].as_array().unwrap().iter().any(|edit| self.pass_edit(edit, done))
            }
        };
        if dead {
            std::future::pending::<()>().await;
        }
    }
}

/// Runs one stage, or after the last the destroy, until `trigger` stops it. Returns whether it did, and the points met.
fn run_until(lab: &Lab, scenario: &Scenario, stage: usize, trigger: Trigger) -> (bool, BTreeSet<Point>) {
    let (yaml, goal, allowed) = match scenario.stages.get(stage) {
        Some(yaml) => (yaml.as_str(), Goal::Apply, scenario.consent(stage)),
        None => (scenario.last(), DESTROY, Vec::new()),
    };
    let mut stack = lab.stack(yaml).unwrap();
    let state = lab.block_on(stack.state()).unwrap();
    let tokens = state.resources.into_iter().map(|(token, record)| (token, (record.kind, record.address.to_string())));
    let (seen, counts, tripped) = Default::default();
    let wire =
        Arc::new(Wire { trigger: Mutex::new(trigger), seen, counts, tokens: Mutex::new(tokens.collect()), tripped });
    stack.store = Arc::new(Watched(stack.store.clone(), wire.clone()));
    let hooked = wire.clone();
    lab.sandbox.set_hook(move |call, moment| {
        let dead = call.changes()
            && hooked.pass_numbered(format!("{}:{}", call.service, call.action), moment == Moment::After);
        if dead { Verdict::Drop } else { Verdict::Proceed }
    });

    let options = ApplyOptions { allow_destroy: allowed.into_iter().map(Into::into).collect(), ..Default::default() };
    let run = async { stack.apply(&stack.plan(goal).await?, &options).await };
    let report = lab.block_on(wire.tripped.run_until_cancelled(run)).transpose().unwrap();
    // What the dead run had already sent arrives, and is dropped.
    lab.block_on(async { tokio::time::sleep(Duration::from_millis(20)).await });
    lab.sandbox.wait_until_idle();
    lab.sandbox.clear_hook();
    let crashed = wire.tripped.is_cancelled();
    assert!(crashed || report.as_ref().is_some_and(|report| report.is_complete()), "{report:#?}");
    (crashed, wire.seen.lock().unwrap().clone())
}

/// A resource that was made twice or forgotten is in nobody's state, so it would outlive the destroy.
fn assert_nothing_is_lost(lab: &Lab, yaml: &str, before: &[String]) {
    lab.destroy(yaml);
    assert_eq!(lab.inventory(), before);
}

/// One crash in an account of its own, then the same command again or one with an edited config.
fn crash_once(scenario: &Scenario, stage: usize, point: Point, edited: bool) -> bool {
    let (lab, before) = scenario.lab(Options::default());
    if let Some(earlier) = stage.checked_sub(1) {
        scenario.apply(&lab, earlier);
    }
    let (crashed, _) = run_until(&lab, scenario, stage, Box::new(move |met| *met == point));
    // The base scenario's two stages are each an edit of the other. After a destroy, the edit is to apply again.
    let next = match (stage, edited) {
        (2, false) => None,
        (2, true) => Some(1),
        _ => Some(stage ^ usize::from(edited)),
    };
    if let Some(next) = next {
        scenario.apply(&lab, next);
        lab.assert_empty_plan(&scenario.stages[next]);
    }
    assert_nothing_is_lost(&lab, scenario.last(), &before);
    crashed
}

#[test]
fn a_crash_at_any_point_doubles_and_orphans_nothing() {
    let scenario = Scenario::named("base");
    let ((lab, _), mut cases) = (scenario.lab(Options::default()), Vec::new());
    for stage in 0..=scenario.stages.len() {
        for point in run_until(&lab, &scenario, stage, Box::new(|_| false)).1 {
            cases.extend(
                [false, true].map(|edited| {
                    (format!("stage {stage}, {point:?}, edited: {edited}"), (stage, point.clone(), edited))
                }),
            );
        }
    }
    let points = cases.len() / 2;
    if !is_whole() {
        fastrand::Rng::with_seed(1).shuffle(&mut cases);
        cases.truncate(9);
    }
    let crashed = each_case(cases, |(stage, point, edited)| crash_once(&scenario, stage, point, edited));
    let count = crashed.iter().filter(|crashed| **crashed).count();
    println!("{points} crash points; {count} of {} runs were stopped at theirs", crashed.len());
    assert!(count * 10 >= crashed.len() * 8, "too many points were not met again");
}

/// Every scenario, crashed again and again on its way: once at each call and journal write of each kind.
#[test]
fn every_kind_survives_a_crash_at_each_of_its_points() {
    let done = Arc::new(Mutex::new(BTreeSet::new()));
    let sample = if is_whole() { 1 } else { 12 };
    let mut scenarios = Scenario::all();
    if !is_whole() {
        fastrand::Rng::with_seed(1).shuffle(&mut scenarios);
        scenarios.truncate(3);
    }
    let crashes = each_case(scenarios.into_iter().map(|scenario| (scenario.name.clone(), scenario)), |scenario| {
        let mut crashes = 0;
        // A crash makes the next run skip some points, so the whole sweep goes round until it meets no new one.
        loop {
            let ((lab, before), so_far) = (scenario.lab(Options::default()), crashes);
            for stage in 0..=scenario.stages.len() {
                let trigger = || -> Trigger {
                    let done = done.clone();
                    Box::new(move |point| {
                        let mut done = done.lock().unwrap();
                        done.insert((point.what.clone(), point.after)) && done.len() % sample == 0
                    })
                };
                while run_until(&lab, &scenario, stage, trigger()).0 {
                    crashes += 1;
                }
                scenario.stages.get(stage).into_iter().for_each(|yaml| lab.assert_empty_plan(yaml));
            }
            assert_eq!(lab.inventory(), before);
            if crashes == so_far || !is_whole() {
                return crashes;
            }
        }
    });
    println!("{} crashes in {} scenarios", crashes.iter().sum::<usize>(), crashes.len());
    assert!(crashes.iter().sum::<usize>() > 0);
}

#[test]
fn a_killed_program_leaves_no_lock_and_the_next_run_goes_on() {
    let scenario = Scenario::named("base");
    let kills = [
        ("apply -f cluster.yaml --yes", ["CreateVpc", "CreateCluster", "CreateNodegroup"].as_slice()),
        ("apply -f cluster.yaml --yes", &["CreateNodegroup", "DeleteNodegroup"]),
        ("destroy -f cluster.yaml --yes --delete-data", &["DeleteNodegroup", "DeleteCluster", "DeleteVpc"]),
    ];
    let (lab, before) = scenario.lab(Options::default());
    for (stage, (command, actions)) in kills.into_iter().enumerate() {
        lab.write("cluster.yaml", &scenario.stages[stage.min(1)]);
        for action in actions {
            assert!(lab.kill_after(command, action), "{action} was never called");
        }
        // The library finishes, as it need not wait as long as the program does for calls that never arrived.
        if let Some(yaml) = scenario.stages.get(stage) {
            lab.apply(yaml);
            lab.assert_empty_plan(yaml);
        }
    }
    assert_nothing_is_lost(&lab, scenario.last(), &before);
}
