//! What is running, for how long, and the time left.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use eksctl_engine::{Action, CancellationToken, Event, Outcome, StepInfo};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, interval_at};

use crate::console;
use crate::render::style::{BAD, CHANGED, FAINT, GOOD, STRONG, clipped, duration, paint};

const MAX_ROWS: usize = 10;
/// In a log, a step that is quicker than this gets no line before it ends.
const QUICK: Duration = Duration::from_secs(5);
const STOPPING: &str =
    "Stopping: nothing new starts, and what is under way is being recorded. Ctrl-C again exits at once.";

pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// Shows events on standard error. The task ends once the listener is dropped.
pub fn start(cancel: CancellationToken, may_redraw: bool) -> (Listener, JoinHandle<()>) {
    let (sender, events) = mpsc::unbounded_channel();
    let bar = Some(ProgressBar::no_length()).filter(|bar| may_redraw && !bar.is_hidden());
    let bar = bar.zip(ProgressStyle::with_template("{msg}").ok()).map(|(bar, style)| bar.with_style(style));
    (Arc::new(move |event| _ = sender.send(event)), tokio::spawn(follow(events, cancel, bar)))
}

async fn follow(mut events: mpsc::UnboundedReceiver<Event>, cancel: CancellationToken, bar: Option<ProgressBar>) {
    let period = if bar.is_some() { Duration::from_millis(250) } else { Duration::from_secs(30) };
    let mut ticks = interval_at(Instant::now() + period, period);
    let (mut board, mut stopping) = (Board { is_log: bar.is_none(), ..Board::default() }, false);
    let colour = AutoStream::choice(&std::io::stderr()) != ColorChoice::Never;
    let print = |line: String| match &bar {
        Some(bar) => bar.suspend(|| console::note(&(line + "\n"))),
        None => console::note(&(line + "\n")),
    };
    loop {
        tokio::select! {
            biased;
            () = cancel.cancelled(), if !stopping => {
                stopping = true;
                print(paint(CHANGED, STOPPING));
            }
            event = events.recv() => match event {
                Some(event) => board.take(event, Instant::now()).into_iter().for_each(&print),
                None => break,
            },
            now = ticks.tick() => match (&bar, board.status(now)) {
                (_, None) => {}
                (Some(bar), Some(status)) if colour => bar.set_message(status),
                (Some(bar), Some(status)) => bar.set_message(anstream::adapter::strip_str(&status).to_string()),
                (None, Some(status)) => print(status),
            },
        }
    }
    bar.inspect(ProgressBar::finish_and_clear);
}

#[derive(Default)]
struct Board {
    /// Lines stay for good, so each says something new.
    is_log: bool,
    rounds: usize,
    total: usize,
    ended: usize,
    running: BTreeMap<usize, Running>,
}

struct Running {
    step: StepInfo,
    since: Instant,
    waits_for: String,
    /// The last such remark that went into the log.
    logged: String,
}

/// The verb for a step that is under way, and for one that is done.
pub fn verbs(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::Create => ("creating", "created"),
        Action::Update => ("updating", "updated"),
        Action::Replace => ("replacing", "replaced"),
        Action::Delete => ("deleting", "deleted"),
    }
}

impl Board {
    /// Takes in an event, and returns the line that it leaves behind, if any.
    fn take(&mut self, event: Event, now: Instant) -> Option<String> {
        match event {
            Event::Began(total) => {
                (self.rounds, self.total, self.ended) = (self.rounds + 1, total, 0);
                (self.rounds > 1).then(|| paint(STRONG, format!("Round {}", self.rounds)))
            }
            Event::Started(step) => {
                let usual = paint(FAINT, format!("(usually {})", duration(step.typical)));
                let line = (self.is_log && step.typical >= QUICK).then(|| format!("{} {usual}", doing(&step)));
                let (waits_for, logged) = Default::default();
                self.running.insert(step.number, Running { step, since: now, waits_for, logged });
                line
            }
            Event::Waiting(step, remark) => {
                let running = self.running.get_mut(&step.number)?;
                running.waits_for = remark;
                (self.is_log && now - running.since >= QUICK && running.logged != running.waits_for).then(|| {
                    running.logged.clone_from(&running.waits_for);
                    running.line(now, usize::MAX)
                })
            }
            Event::Finished(step, outcome, took) => {
                self.running.remove(&step.number);
                self.ended += 1;
                let (style, verb) = match outcome {
                    Outcome::Done => (GOOD, verbs(step.action).1),
                    Outcome::Kept => (CHANGED, "kept"),
                    Outcome::Failed(_) => (BAD, "failed"),
                    Outcome::Interrupted => (CHANGED, "stopped"),
                };
                let tally = paint(FAINT, format!("({}, {}/{})", duration(took), self.ended, self.total));
                Some(format!("{} {} {tally}", paint(style, format!("{verb:>9}")), clipped(&step.address, usize::MAX)))
            }
            _ => None,
        }
    }

    /// The steps under way, those that hold up the end first.
    fn status(&self, now: Instant) -> Option<String> {
        let mut running: Vec<_> = self.running.values().collect();
        running.sort_by_key(|running| std::cmp::Reverse(running.left(now)));
        let left = match running.first()?.left(now) {
            Duration::ZERO => "taking longer than usual".to_owned(),
            left => format!("about {} left", duration(left)),
        };
        let mut lines: Vec<_> = running.iter().take(MAX_ROWS).map(|running| running.line(now, 80)).collect();
        let summary = format!("{} of {} steps done, {} running, {left}", self.ended, self.total, running.len());
        lines.push(paint(STRONG, summary));
        Some(lines.join("\n"))
    }
}

impl Running {
    fn left(&self, now: Instant) -> Duration {
        self.step.typical.saturating_sub(now - self.since) + self.step.then
    }

    fn line(&self, now: Instant, width: usize) -> String {
        let colon = if self.waits_for.is_empty() { "" } else { ": " };
        let detail = format!("({}{colon}{})", duration(now - self.since), clipped(&self.waits_for, width));
        format!("{} {}", doing(&self.step), paint(FAINT, detail))
    }
}

fn doing(step: &StepInfo) -> String {
    format!("{:>9} {}", verbs(step.action).0, clipped(&step.address, usize::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_tells_of_slow_steps_and_the_time_left() {
        let step = |number, address: &str, typical, then| StepInfo {
            number,
            address: address.into(),
            kind: "kind".into(),
            action: Action::Create,
            typical: Duration::from_secs(typical),
            then: Duration::from_secs(then),
        };
        let (role, cluster, nat) = (step(0, "role", 1, 700), step(1, "cluster", 540, 160), step(2, "nat", 100, 160));
        let (mut board, start) = (Board { is_log: true, ..Board::default() }, Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let events = [
            (0, Event::Began(4)),
            (0, Event::Started(role.clone())),
            (0, Event::Started(nat)),
            (1, Event::Finished(role, Outcome::Done, Duration::from_secs(1))),
            (1, Event::Started(cluster.clone())),
            (2, Event::Waiting(cluster.clone(), "CREATING".into())),
            (9, Event::Waiting(cluster.clone(), "CREATING".into())),
            (19, Event::Waiting(cluster, "CREATING".into())),
        ];
        let mut lines: Vec<_> = events.into_iter().filter_map(|(when, event)| board.take(event, at(when))).collect();
        lines.extend(board.status(at(61)));
        lines.extend(board.take(Event::Began(2), at(700)));
        insta::assert_snapshot!(anstream::adapter::strip_str(&lines.join("\n")));
    }
}
