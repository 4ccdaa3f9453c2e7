//! Creating, resuming, updating and repairing: one path that reads until the resource is as wanted.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use tokio::time::Instant;

use super::run::{Job, Stop};
use crate::kind::Mode;
use crate::owner::{TOKEN, tag};
use crate::pace::Retries;
use crate::planning::Work;
use crate::planning::diff::{Diff, settled, underway};
use crate::state::{Phase, Record};
use crate::{Address, Class, Fault, Fields, Live, Node, Status, Target, Update};

/// How often a create that failed in passing, or an update that did not show, is made in all.
const ATTEMPTS: u32 = 3;
/// How long a new resource may stay invisible.
const FIRST_SIGHT: Duration = Duration::from_secs(5 * 60);
/// How long a resource may stay degraded.
const RECOVERY: Duration = Duration::from_secs(20 * 60);

impl Job<'_> {
    pub async fn provide(&self, address: &Address, node: &Node, work: &Work, mut want: Fields) -> Result<(), Stop> {
        let (run, rules) = (self.run, &self.kind.rules);
        let (token, mut record) = match work {
            Work::Create { replaces, name } => {
                want.extend(
                    rules.successor.zip(name.clone()).map(|((field, _), name)| (field.to_owned(), name.into())),
                );
                self.create_anew(address, node, &want, replaces.as_ref()).await?
            }
            Work::Keep { token } | Work::Converge { token } => {
                let recorded = run.plan.snapshot.state.resources.get(token);
                let mut record = recorded.cloned().ok_or_else(|| Fault::refused("the plan lacks its record"))?;
                let want = self.stamped(want, address, token);
                if matches!(work, Work::Converge { .. }) {
                    self.update(token, &mut record, node, &want).await?;
                }
                record.spec = settled(rules, want, &record.spec);
                (token.clone(), record)
            }
        };
        record.depends_on = run.dependencies(node);
        record.editing.clear();
        if record.phase != Phase::Ready {
            record.enter(Phase::Ready);
        }
        if !matches!(work, Work::Keep { .. }) || run.plan.snapshot.state.resources.get(&token) != Some(&record) {
            run.put(&token, &record).await?;
        }
        run.provide(token, record);
        Ok(())
    }

    async fn create_anew(
        &self,
        address: &Address,
        node: &Node,
        want: &Fields,
        replaces: Option<&String>,
    ) -> Result<(String, Record), Stop> {
        let mut attempt = 1;
        loop {
            let (token, mut record) = self.intent(address, node, want, attempt == 1);
            self.create(&token, &mut record, node, replaces).await?;
            let live = self.run.unless_halted(self.converge(&record, &record.spec)).await?;
            match &live.status {
                Status::Failed { reason, retry: true } if attempt < ATTEMPTS => {
                    self.pace.report(&format!("it failed, and is made again: {reason}"));
                    self.delete(&token, record, true).await?;
                    attempt += 1;
                }
                _ => {
                    record.observe(&working(live)?);
                    return Ok((token, record));
                }
            }
        }
    }

    async fn update(&self, token: &str, record: &mut Record, node: &Node, want: &Fields) -> Result<(), Stop> {
        // Until the update is through, it may use the old dependencies or the new.
        let both: BTreeSet<_> = record.depends_on.drain(..).chain(self.run.dependencies(node)).collect();
        record.depends_on = both.into_iter().collect();
        let edited = want.iter().filter(|(name, value)| record.spec.get(*name) != Some(value)).map(|(name, _)| name);
        record.editing.extend(edited.filter(|name| self.kind.rules.field(name).mode == Mode::EditsOnly).cloned());
        record.spec = underway(&self.kind.rules, want, &record.spec);
        record.enter(if record.phase == Phase::Creating { Phase::Creating } else { Phase::Updating });
        self.run.put(token, record).await?;
        let live = self.run.unless_halted(self.converge(record, want)).await?;
        record.observe(&working(live)?);
        Ok(())
    }

    /// Returns the resource once it is ready and as wanted, or has failed.
    async fn converge(&self, record: &Record, want: &Fields) -> Result<Live<Fields>, Fault> {
        let (timing, rules) = (self.pace.timing, &self.kind.rules);
        let id = record.id.clone().unwrap_or_default();
        let target = Target { id, spec: settled(rules, want.clone(), &record.spec), deleting: false };
        let invisible =
            if record.phase == Phase::Creating { FIRST_SIGHT.min(timing.retry_limit) } else { timing.settle };
        let (mut start, mut last_seen, mut degraded) = (Instant::now(), Instant::now(), None);
        let (mut retries, mut sent) = (Retries::default(), HashMap::<String, (Instant, u32)>::new());
        let is_shared = |name: &String| rules.field(name).mode == Mode::EditsOnly;
        let (applied, mut set_alone) = (record.baseline(), None);
        // A late read can show an earlier holder of the name, whose failure or deletion is not this one's.
        let (began, is_new) = (Instant::now(), record.phase == Phase::Creating);
        let is_late = |live: &Live<Fields>| {
            let is_other = tag(&live.spec, TOKEN).is_some_and(|token| Some(token) != tag(want, TOKEN));
            is_new && is_other && began.elapsed() < timing.settle.min(invisible)
        };
        loop {
            let Some(live) = self.read(target.clone()).await?.filter(|live| !is_late(live)) else {
                if last_seen.elapsed() > invisible {
                    return Err(Fault::refused(format!("{} cannot be found", target.id)).hint("run the command again"));
                }
                self.pace.pause(start).await;
                continue;
            };
            last_seen = Instant::now();
            let diff = Diff { rules, want, applied: &applied, live: &live.spec };
            let mut changed = diff.changed();
            // What something else moves may have moved again since we set it.
            if set_alone.is_some_and(|at: Instant| at.elapsed() > timing.settle) {
                changed.retain(|name| !is_shared(name));
            }
            match &live.status {
                Status::Failed { .. } => return Ok(live),
                Status::Deleting => return Err(Fault::refused("it is being deleted").hint("run the command again")),
                Status::Pending(status) => self.pace.report(status),
                Status::Degraded(reason) if changed.is_empty() => {
                    if degraded.get_or_insert(last_seen).elapsed() > RECOVERY.min(timing.retry_limit) {
                        return Err(Fault::refused(format!("it is degraded: {reason}")));
                    }
                    self.pace.report(reason);
                }
                _ if changed.is_empty() => return Ok(live),
                _ => {
                    let ours = diff.ours();
                    let seen =
                        changed.iter().map(|name| format!("{name} is {}", ours[name])).collect::<Vec<_>>().join(", ");
                    let attempts = sent.get(&seen).map_or(0, |(_, attempts)| *attempts);
                    // A read that still shows what we changed may only be late: SQS allows itself a minute.
                    if sent.get(&seen).is_none_or(|(at, _)| at.elapsed() > timing.settle * (1 << attempts) / 2) {
                        if attempts >= ATTEMPTS || diff.fields().any(|(_, sides)| sides.differs() && sides.replaces()) {
                            return Err(unmoved(&seen, &changed, want));
                        }
                        let (id, pace, outputs) = (live.id.clone(), self.pace.clone(), live.outputs.clone());
                        let alone = changed.iter().all(is_shared);
                        let update = Update { id, want: diff.wanted(), live: ours, pace, changed, outputs };
                        match self.kind.driver.update(update).await {
                            Ok(()) => {
                                sent.insert(seen, (Instant::now(), attempts + 1));
                                set_alone = set_alone.or(alone.then(Instant::now));
                                retries = Retries::default();
                            }
                            Err(fault) if fault.class == Class::Exists => {
                                retries.wait(&self.pace, fault.class(Class::Passing(timing.settle * 2))).await?;
                            }
                            Err(fault) => retries.wait(&self.pace, fault).await?,
                        }
                        (start, last_seen) = (Instant::now(), Instant::now());
                        continue;
                    }
                }
            }
            self.pace.pause(start).await;
        }
    }
}

fn working(live: Live<Fields>) -> Result<Live<Fields>, Fault> {
    match &live.status {
        Status::Failed { reason, .. } => Err(Fault::refused(format!("{} failed: {reason}", live.id))
            .hint("mend the cause and apply again, which replaces it")),
        _ => Ok(live),
    }
}

fn unmoved(seen: &str, changed: &BTreeSet<String>, want: &Fields) -> Fault {
    let wanted: Vec<_> = changed.iter().filter_map(|name| Some(want.get(name)?.to_string())).collect();
    Fault::refused(format!("{seen}, and could not be set to {}", wanted.join(", ")))
        .hint("run `plan` to see where it stands; something else may be changing it")
}
