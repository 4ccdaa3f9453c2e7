//! How an apply ended.

use eksctl_engine::{Action, Fault, Goal, Report, StepInfo};
use indexmap::IndexMap;

use super::style::{CHANGED, GOOD, counted, duration, inert, paint};
use crate::failure::Failure;
use crate::progress::verbs;

const MAX_NAMED: usize = 5;

pub fn success(report: &Report, goal: Goal) -> String {
    let verb = if goal == Goal::Apply { "Applied" } else { "Destroyed" };
    let mut out = paint(GOOD.bold(), format!("{verb} in {}: {}.", duration(report.elapsed), done(report))) + "\n";
    if !report.kept.is_empty() {
        out += &(paint(CHANGED, "These were kept. `destroy --delete-data` deletes them too.") + "\n");
        out.extend(report.kept.iter().map(|kept| format!("  {}: {}\n", inert(&kept.address), inert(&kept.message))));
    }
    out
}

fn done(report: &Report) -> String {
    let count = |action| report.done.iter().filter(|step| step.action == action).count();
    let actions = [Action::Create, Action::Update, Action::Replace, Action::Delete].into_iter();
    let parts: Vec<_> = actions.filter(|a| count(*a) > 0).map(|a| format!("{} {}", count(a), verbs(a).1)).collect();
    if parts.is_empty() { "nothing changed".to_owned() } else { parts.join(", ") }
}

/// Each fault once, however many steps it struck.
pub fn faults(report: &Report) -> String {
    let mut struck = IndexMap::<String, (&Fault, Vec<&StepInfo>)>::new();
    for failure in &report.failed {
        struck.entry(failure.fault.to_string()).or_insert((&failure.fault, Vec::new())).1.push(&failure.step);
    }
    let describe = |(fault, steps): (&Fault, Vec<&StepInfo>)| {
        let subject = match steps[..] {
            [step] => format!("{} {} ({})", verbs(step.action).0, step.address, step.kind),
            _ => named(steps),
        };
        Failure::Other { message: format!("{subject}: {}", inert(fault)), hint: fault.hint.clone() }
    };
    let store = report.store_error.iter().map(|e| Failure::Other { message: e.to_string(), hint: e.hint() });
    struck.into_values().map(describe).chain(store).map(|failure| format!("\n{}", failure.render())).collect()
}

/// Where an incomplete run stands, and how to go on. `again` is the command for that.
pub fn unfinished(report: &Report, interrupted: bool, again: &str) -> Failure {
    let counts = [
        (report.failed.len(), "failed"),
        (report.interrupted.len(), "under way"),
        (report.skipped.len(), "not started"),
    ];
    let rest = counts.into_iter().filter(|(n, _)| *n > 0).map(|(n, words)| format!(", {n} {words}"));
    let what = if interrupted { "interrupted" } else { "not finished" };
    let mut message = format!("{what}: {} done{}", counted(report.done.len(), "step"), rest.collect::<String>());
    if !report.interrupted.is_empty() {
        message += &format!("\n  AWS may still be working on {}", named(report.interrupted.iter().collect()));
    }
    Failure::new(message, format!("nothing is lost or rolled back: {again} to go on from here"))
}

fn named(steps: Vec<&StepInfo>) -> String {
    let names = steps.iter().take(MAX_NAMED).map(|step| step.address.as_str()).collect::<Vec<_>>().join(", ");
    match steps.len().saturating_sub(MAX_NAMED) {
        0 => names,
        more => format!("{names} and {more} more"),
    }
}
