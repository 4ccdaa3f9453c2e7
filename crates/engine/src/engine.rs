use std::collections::{BTreeSet, HashSet};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::planning::plan::RELEASE;
use crate::planning::{
    Discovery, as_applied, collateral, data_holders, decide, realign, refresh, sweep, take_contained,
};
use crate::state::Session;
use crate::{Address, ApplyOptions, Error, Graph, Pace, Plan, Registry, Report, SavedPlan, Snapshot, State, Timing};

/// Says what a stack should be.
#[async_trait]
pub trait Blueprint: Send + Sync {
    /// Builds the wanted graph. It may be called again with a snapshot that holds more.
    async fn build(&self, snapshot: &Snapshot) -> Result<Graph, Error>;

    /// Addresses that have a new name, as `(from, to)`. One that state no longer holds is passed over.
    fn renames(&self) -> Vec<(Address, Address)> {
        Vec::new()
    }

    /// The names of the files that it comes from. When one of the last apply is missing, every deletion needs consent.
    fn files(&self) -> Vec<String> {
        Vec::new()
    }
}

/// What a plan is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Goal {
    /// Make the stack what the blueprint says.
    Apply,
    /// Delete what state holds.
    Destroy {
        /// Delete data too.
        delete_data: bool,
    },
}

/// Plans and applies, with a set of kinds.
#[derive(Clone)]
pub struct Engine {
    /// The kinds.
    pub registry: Registry,
    /// How long to wait for them.
    pub timing: Timing,
}

impl Engine {
    /// Reads every resource in `state` and plans the way to `goal`. It changes nothing.
    #[tracing::instrument(skip_all, fields(stack = %state.stack.name))]
    pub async fn plan(&self, mut state: State, blueprint: &dyn Blueprint, goal: Goal) -> Result<Plan, Error> {
        let (registry, pace) = (&self.registry, Pace::quiet(self.timing));
        let mut renamed = Vec::new();
        for (from, to) in blueprint.renames() {
            match state.rename(&from, &to) {
                Ok(_) => renamed.push((from, to)),
                Err(Error::NoSuchAddress(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let vanishing = if goal == Goal::Apply { Vec::new() } else { take_contained(registry, &mut state) };
        let mut snapshot = refresh(registry, state, &pace).await?;
        for ((token, record), container) in vanishing {
            snapshot.contents.entry(container).or_default().push(token.clone());
            snapshot.insert_gone(token, record);
        }
        let (mut wanted, mut holders) = ((Graph::default(), Vec::new()), BTreeSet::new());
        let mut discovery = Discovery::default();
        match goal {
            Goal::Apply => loop {
                wanted.0 = blueprint.build(&snapshot).await?;
                wanted.1 = decide(registry, &wanted.0, &snapshot)?;
                if !discovery.run(registry, (&wanted.0, &wanted.1), &mut snapshot, &pace).await? {
                    break;
                }
            },
            Goal::Destroy { .. } if snapshot.state.serial == 0 => self.refuse_namesake(&snapshot, &pace).await?,
            Goal::Destroy { delete_data: false } => holders = data_holders(registry, &snapshot, &pace).await?,
            Goal::Destroy { delete_data: true } => {}
        }
        let mut plan = Plan::new(registry, goal, wanted, snapshot, &holders, blueprint.files())?;
        plan.preview.renamed = renamed;
        if goal != Goal::Apply {
            plan.preview.notices.extend(collateral(registry, &plan.removals, &pace).await?);
        }
        Ok(plan)
    }

    /// A destroy with no state must not report success while the stack runs on.
    async fn refuse_namesake(&self, snapshot: &Snapshot, pace: &Pace) -> Result<(), Error> {
        let mut swept = snapshot.clone();
        match sweep(&self.registry, &mut swept, pace).await {
            Err(Error::NothingToRecover { .. }) => return Ok(()),
            result => result?,
        }
        let State { stack, resources, .. } = swept.state;
        resources.into_values().next().map_or(Ok(()), |record| {
            let (kind, id) = (record.kind, record.id.unwrap_or_default());
            Err(Error::Namesake { name: stack.name, region: stack.region, kind, id })
        })
    }

    /// Makes a saved plan ready to apply, or refuses if state or any resource that it changes has moved.
    pub async fn revive(&self, mut state: State, saved: &SavedPlan) -> Result<Plan, Error> {
        if saved.release != RELEASE {
            return Err(Error::UnreadablePlan(format!(
                "it was made by release {}, and this is {RELEASE}",
                saved.release
            )));
        }
        let approved = &saved.preview;
        if !state.stack.same_place(&approved.stack) {
            return Err(Error::StalePlan(format!("it is for {}, not for {}", approved.stack, state.stack)));
        }
        check_unmoved(&state, saved.serial, &approved.stack.id)?;
        state.stack = approved.stack.clone();
        self.plan(state, saved, approved.goal).await?.narrow(approved)
    }

    /// Carries out a plan that was made from the session's state.
    ///
    /// An error means that nothing was changed. Once steps run, their failures are in the report.
    #[tracing::instrument(skip_all, fields(stack = %session.state().stack.name))]
    pub async fn apply(&self, session: &mut Session, plan: &Plan, options: &ApplyOptions) -> Result<Report, Error> {
        check_unmoved(session.state(), plan.snapshot.state.serial, &plan.preview.stack.id)?;
        let lacking = plan.preview.lacking_consent(&options.allow_destroy);
        if !lacking.is_empty() {
            return Err(Error::NeedsConsent(lacking));
        }
        crate::applying::execute(self, session, plan, options).await
    }

    /// Finds the stack's resources by their tags and returns `state` with them in it. It writes nothing.
    pub async fn recover(&self, state: State, blueprint: &dyn Blueprint) -> Result<State, Error> {
        let (registry, pace) = (&self.registry, Pace::quiet(self.timing));
        let mut snapshot = refresh(registry, state, &pace).await?;
        sweep(registry, &mut snapshot, &pace).await?;
        let (mut discovery, mut tried) = (Discovery::default(), HashSet::new());
        loop {
            let graph = blueprint.build(&snapshot).await?;
            let decisions = decide(registry, &graph, &snapshot)?;
            if realign(registry, (&graph, &decisions), &mut snapshot, &mut tried)? {
                continue;
            }
            if !discovery.run(registry, (&graph, &decisions), &mut snapshot, &pace).await? {
                let mut state = as_applied(registry, (&graph, &decisions), &snapshot)?;
                state.outputs =
                    graph.evaluate(|r| state.resources.get(snapshot.current.get(&r.address)?)?.output(&r.output));
                state.files = blueprint.files();
                return Ok(state);
            }
        }
    }
}

/// State that was never written has no id of its own yet.
fn check_unmoved(state: &State, serial: u64, id: &str) -> Result<(), Error> {
    if state.serial == serial && (serial == 0 || state.stack.id == id) {
        return Ok(());
    }
    Err(Error::StalePlan(format!("state has been written since it was made (serial {serial}, now {})", state.serial)))
}

#[async_trait]
impl Blueprint for Graph {
    async fn build(&self, _: &Snapshot) -> Result<Graph, Error> {
        Ok(self.clone())
    }
}

#[async_trait]
impl Blueprint for SavedPlan {
    async fn build(&self, _: &Snapshot) -> Result<Graph, Error> {
        Ok(self.graph.clone())
    }

    fn renames(&self) -> Vec<(Address, Address)> {
        self.preview.renamed.clone()
    }

    fn files(&self) -> Vec<String> {
        self.files.clone()
    }
}
