//! Deleting a resource: the intent, then the call, then reading until it is gone.

use std::collections::HashSet;

use tokio::time::Instant;

use super::Outcome;
use super::run::{Job, Stop};
use crate::pace::Retries;
use crate::planning::{Fate, Removal};
use crate::state::{Edit, Phase, Record};
use crate::{Class, Deletion, Fault, Fields, Goal, Guard, Plan, Status, Target, remnant};

/// How often a deletion is asked for when it has no visible effect.
const ATTEMPTS: u32 = 5;

impl Job<'_> {
    pub async fn remove(&self, removal: &Removal) -> Result<Outcome, Stop> {
        let Removal { token, record, fate } = removal;
        let (plan, run) = (self.run.plan, self.run);
        match (fate, record.target()) {
            (Fate::Gone, _) => {}
            (Fate::Forget, _) | (Fate::Delete, None) => run.write(vec![Edit::Remove(token.clone())]).await?,
            (Fate::Delete, Some(target)) => {
                let begun = plan.snapshot.live.get(token).is_some_and(|live| live.status == Status::Deleting);
                // It was empty at plan time, but what ran until a moment ago may have written to it.
                let guarded =
                    self.kind.rules.guard == Guard::Data && plan.preview.goal == Goal::Destroy { delete_data: false };
                if guarded
                    && !begun
                    && run.unless_halted(self.pace.retry(|| self.kind.driver.holds_data(&target))).await?
                {
                    return Ok(Outcome::Kept);
                }
                // A successor that has been recorded meanwhile has retired it; one that is still to come will not find it.
                let retired = record.retired || run.has_successor(&record.address, token);
                self.delete(token, Record { retired, ..record.clone() }, !begun).await?;
            }
        }
        Ok(Outcome::Done)
    }

    /// Deletes the resource, or with `ask` unset waits for a deletion that has begun, and takes it out of state.
    pub async fn delete(&self, token: &str, mut record: Record, ask: bool) -> Result<(), Stop> {
        record.enter(Phase::Deleting);
        let Plan { preview, snapshot, .. } = self.run.plan;
        let (destroys, keep_data) = (preview.goal != Goal::Apply, preview.goal != Goal::Destroy { delete_data: true });
        let leaves = self.kind.rules.leaves.filter(|_| keep_data);
        let remnant = leaves.and(record.id.as_deref()).map(|id| remnant::id(id, token, destroys));
        let mut edits = vec![Edit::Put(token.to_owned(), Box::new(record.clone()))];
        if let Some((kind, id)) = leaves.zip(remnant.clone()) {
            let (token, left) = snapshot.remnant_record(self.registry, &record, kind, id);
            edits.push(Edit::Put(token, Box::new(left)));
        }
        self.run.write(edits).await?;
        if let Some(target) = record.target() {
            // Data is always deleted on its own terms.
            let whole_stack = destroys || self.kind.rules.guard != Guard::Data && self.loses_its_home(&record);
            let deletion = Deletion { whole_stack, keep_data, remnant, pace: self.pace.clone() };
            self.run.unless_halted(self.see_off(&target, &deletion, ask)).await?;
        }
        let contents = snapshot.contents.get(token).into_iter().flatten().cloned();
        self.run.write(contents.chain([token.to_owned()]).map(Edit::Remove).collect()).await
    }

    /// Whether it depends, directly or not, on a [`Guard::Identity`] resource that this plan deletes.
    fn loses_its_home(&self, record: &Record) -> bool {
        let Plan { preview, snapshot, removals, .. } = self.run.plan;
        let is_home = |removal: &&Removal| {
            removal.fate == Fate::Delete
                && self.registry.get(&removal.record.kind).is_ok_and(|kind| kind.rules.guard == Guard::Identity)
                // A saved plan leaves out the removals that it did not hold.
                && preview.changes.iter().any(|change| change.address == removal.record.address)
        };
        let (mut needed, mut next) = (HashSet::new(), vec![record]);
        while let Some(record) = next.pop() {
            let unseen = record.depends_on.iter().filter(|dependency| needed.insert(&dependency.token));
            next.extend(unseen.filter_map(|dependency| snapshot.state.resources.get(&dependency.token)));
        }
        removals.iter().filter(is_home).any(|home| needed.contains(&home.token))
    }

    async fn see_off(&self, target: &Target<Fields>, deletion: &Deletion, ask: bool) -> Result<(), Fault> {
        let (start, mut retries, mut attempts) = (Instant::now(), Retries::default(), 0);
        let (mut due, mut asked) = (ask, start);
        let is_guarded = deletion.keep_data && self.kind.rules.guard != Guard::None;
        loop {
            let mut refusal = None;
            if due {
                refusal = self.kind.driver.delete(target, deletion).await.err().filter(|f| f.class != Class::NotFound);
                asked = Instant::now();
                attempts += u32::from(refusal.is_none());
            }
            // Even a refusal is checked against a read: an earlier call may have gone through unanswered.
            let status = match self.read(target.clone()).await {
                Ok(live) => live.map(|live| live.status),
                Err(fault) => return Err(refusal.unwrap_or(fault)),
            };
            due = false;
            match (status, refusal) {
                (None | Some(Status::Restorable), None) => return Ok(()),
                // A refusal shows that it was there, so one read that misses it is not enough.
                (None | Some(Status::Restorable), Some(fault)) if !matches!(fault.class, Class::Passing(_)) => {
                    return Ok(());
                }
                (Some(Status::Deleting), _) => self.pace.report("deleting"),
                (_, Some(fault)) => {
                    retries.wait(&self.pace, fault).await?;
                    due = true;
                    continue;
                }
                (Some(_), None) if asked.elapsed() <= self.pace.timing.settle => {}
                // It was spared the question of consent, or of data, only because it was going anyway.
                (Some(status), None) if !ask && is_guarded && !matches!(status, Status::Failed { .. }) => {
                    let stopped = Fault::refused(format!("{} is no longer being deleted", target.id));
                    return Err(stopped.hint("run the command again"));
                }
                (Some(Status::Failed { reason, .. }), None) if attempts > 0 => {
                    return Err(Fault::refused(format!("{} could not be deleted: {reason}", target.id)));
                }
                (Some(_), None) if attempts >= ATTEMPTS => {
                    return Err(Fault::refused(format!("{} is still there after it was deleted", target.id)));
                }
                (Some(_), None) => due = true,
            }
            self.pace.pause(start).await;
        }
    }
}
