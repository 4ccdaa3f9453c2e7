//! Creating a resource exactly once: the intent, then the call, then the id.

use std::time::Duration;

use tokio::time::Instant;

use super::run::{Job, Stop};
use crate::owner::{self, new_token};
use crate::pace::Retries;
use crate::planning::diff::claim;
use crate::state::{Edit, Phase, Record};
use crate::{Address, Class, Fault, Fields, Live, Node, Status};

/// How long a name can stay taken after its holder was deleted.
const NAME_RELEASE: Duration = Duration::from_secs(120);

impl Job<'_> {
    /// The record of the intent to create `want`. An earlier attempt at the very same create lends its token, so that
    /// the service can recognise the repeat.
    pub fn intent(&self, address: &Address, node: &Node, want: &Fields, first_try: bool) -> (String, Record) {
        let snapshot = &self.run.plan.snapshot;
        let record = |token: &str| {
            let mut record = Record::new(address.clone(), self.kind.name, self.stamped(want.clone(), address, token));
            record.depends_on = self.run.dependencies(node);
            record.borrowed = self.kind.rules.permanent;
            record
        };
        match snapshot.abandoned.get(address).filter(|(token, old)| first_try && old.spec == record(token).spec) {
            Some((token, _)) => (token.clone(), Record { repeated: self.can_double(), ..record(token) }),
            None => {
                let token = new_token();
                (token.clone(), record(&token))
            }
        }
    }

    pub fn stamped(&self, mut spec: Fields, address: &Address, token: &str) -> Fields {
        if self.kind.rules.tagged {
            owner::stamp(&mut spec, &self.run.plan.preview.stack, address, token);
        }
        spec
    }

    fn can_double(&self) -> bool {
        self.kind.rules.claim.is_empty()
    }

    /// Makes the resource and records its id. With that, it takes the address from its predecessor.
    pub async fn create(
        &self,
        token: &str,
        record: &mut Record,
        node: &Node,
        replaces: Option<&String>,
    ) -> Result<(), Stop> {
        let (run, mut retries, mut recorded) = (self.run, Retries::default(), false);
        let id = loop {
            let admitted = run.unless_halted(async { Ok(self.kind.admit().await) }).await?;
            // The intent's time says how long a later run must wait before it believes that nothing was made.
            if !recorded || record.age() > self.pace.timing.settle / 2 {
                record.enter(Phase::Creating);
                run.put(token, record).await?;
                recorded = true;
            }
            if run.halt.is_cancelled() {
                return Err(Stop::Interrupted);
            }
            let result = self.kind.driver.create(&record.spec, token).await;
            drop(admitted);
            let fault = match result {
                Ok(id) => break id,
                Err(fault) if matches!(fault.class, Class::Unsure | Class::Exists) => {
                    if let Some(id) = run.unless_halted(self.look_for(token, record, node, &fault)).await? {
                        break id;
                    }
                    if fault.class == Class::Exists {
                        fault.class(Class::Passing(NAME_RELEASE))
                    } else {
                        (record.repeated, recorded) = (self.can_double(), false);
                        fault
                    }
                }
                Err(fault) => fault,
            };
            run.unless_halted(retries.wait(&self.pace, fault)).await?;
        };
        record.id = Some(id);
        record.enter(Phase::Creating);
        let put = Edit::Put(token.to_owned(), Box::new(record.clone()));
        run.write([put].into_iter().chain(replaces.cloned().map(Edit::Retire)).collect()).await
    }

    /// Finds out whether a call that gave no id made the resource all the same.
    async fn look_for(
        &self,
        token: &str,
        record: &Record,
        node: &Node,
        fault: &Fault,
    ) -> Result<Option<String>, Fault> {
        let (stack, rules, start) = (&self.run.plan.preview.stack, &self.kind.rules, Instant::now());
        let search = owner::search(stack, Some(&record.address));
        let holds_name = |live: &&Live<Fields>| {
            !rules.claim.is_empty()
                && claim(rules, &live.spec) == claim(rules, &record.spec)
                && live.status != Status::Deleting
        };
        self.pace.report("looking for what the last call may have made");
        loop {
            let last = start.elapsed() >= self.pace.timing.settle;
            let found = self.kind.candidates(&record.spec, &search, &self.pace).await?;
            let by_token = found.iter().find(|live| owner::tag(&live.spec, owner::TOKEN) == Some(token));
            let by_name = found.iter().find(holds_name);
            match (by_token, by_name) {
                (Some(live), _) => return Ok(Some(live.id.clone())),
                (None, Some(live)) if !rules.tagged || node.adopts => return Ok(Some(live.id.clone())),
                (None, Some(live)) if last && owner::tag(&live.spec, owner::STACK_ID) != Some(&stack.id) => {
                    let hint = format!("{} does not belong to this stack: choose another name, or delete it", live.id);
                    return Err(fault.clone().class(Class::Refused).hint(hint));
                }
                // A name guards against a double, so there is no need to wait before trying again.
                (None, None) if last || !self.can_double() => return Ok(None),
                _ if last => return Ok(None),
                _ => self.pace.pause(start).await,
            }
        }
    }
}
