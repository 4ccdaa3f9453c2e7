//! A config, its account and its state, together.

use std::sync::Arc;
use std::time::Duration;

use eksctl_engine::state::{self, Holder, Identity, Session, Store};
use eksctl_engine::{Action, ApplyOptions, Engine, Goal, Plan, Report, SavedPlan, State, Timing};

use crate::{Account, Error, Platform, StateLocation};

/// How to reach a stack, beyond what its config says.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// A profile of the AWS configuration files.
    pub profile: Option<String>,
    /// Where state is kept, in place of the config's `state.location`.
    pub state: Option<StateLocation>,
    /// How long to wait for another run's lock.
    pub lock_timeout: Duration,
    /// How long to wait for AWS.
    pub timing: Timing,
    /// Move pinned AMI releases and add-on versions to the newest.
    pub update_pins: bool,
}

/// One cluster with everything around it.
///
/// [`plan`](Self::plan) and [`apply`](Self::apply) are all that most callers need. To keep other runs out from before
/// the plan until after the apply, take the [`lock`](Self::lock) and use the `_in` forms.
#[derive(Clone)]
pub struct Stack {
    /// The kinds and their drivers.
    pub engine: Engine,
    /// What it should be.
    pub platform: Platform,
    /// Where its state is.
    pub store: Arc<dyn Store>,
    /// How long to wait for another run's lock.
    pub lock_timeout: Duration,
}

impl Stack {
    /// The account and the caller.
    pub fn account(&self) -> &Account {
        &self.platform.account
    }

    fn identity(&self) -> Identity {
        Identity::new(&self.platform.loaded.config.metadata.name, &self.account().region, &self.account().id)
    }

    /// The state as it is now, read without a lock. It is empty before the first apply.
    pub async fn state(&self) -> Result<State, Error> {
        Ok(State::of(self.identity(), state::load(&*self.store).await?, &self.store.location())?)
    }

    /// Takes the lock on its state.
    pub async fn lock(&self) -> Result<Session, Error> {
        let holder = Holder::new(&self.account().caller);
        Ok(Session::open(&*self.store, self.identity(), &holder, self.lock_timeout).await?)
    }

    /// Plans with no lock and no write, so read-only credentials are enough.
    pub async fn plan(&self, goal: Goal) -> Result<Plan, Error> {
        self.plan_from(self.state().await?, goal).await
    }

    /// Plans under the lock.
    pub async fn plan_in(&self, session: &Session, goal: Goal) -> Result<Plan, Error> {
        self.plan_from(session.state().clone(), goal).await
    }

    async fn plan_from(&self, state: State, goal: Goal) -> Result<Plan, Error> {
        let plan = self.engine.plan(state, &self.platform.drawing(self.engine.timing), goal).await?;
        crate::build::check_plan(&self.platform.loaded, &plan)?;
        Ok(plan)
    }

    /// Takes the lock and carries out `plan`, unless state has been written since it was made.
    pub async fn apply(&self, plan: &Plan, options: &ApplyOptions) -> Result<Report, Error> {
        let mut session = self.lock().await?;
        let report = self.apply_in(&mut session, plan, options).await;
        let closed = session.close().await;
        let mut report = report?;
        report.store_error = report.store_error.or(closed.err());
        Ok(report)
    }

    /// Carries out `plan` under the lock, and then the later rounds of an upgrade that it announces.
    pub async fn apply_in(&self, session: &mut Session, plan: &Plan, options: &ApplyOptions) -> Result<Report, Error> {
        let mut report = self.engine.apply(session, plan, options).await?;
        let stopped = |reason| Err(eksctl_engine::Error::UpgradeStopped(reason).into());
        let mut left = plan.preview().later_rounds.clone();
        for _ in &plan.preview().later_rounds {
            if !report.is_complete() {
                break;
            }
            let round = self.plan_in(session, Goal::Apply).await?;
            // What was approved is an upgrade: anything that deletes must be seen in a plan first.
            if let Some(change) = round.preview().changes.iter().find(|change| change.action > Action::Update) {
                return stopped(format!("its next round would delete or replace {}", change.address));
            }
            left.clone_from(&round.preview().later_rounds);
            let mut next = self.engine.apply(session, &round, options).await?;
            next.done.splice(0..0, report.done);
            report = Report { elapsed: report.elapsed + next.elapsed, ..next };
        }
        match left.first() {
            Some(next) if report.is_complete() => stopped(format!("a round is still to come, in which {next}")),
            _ => Ok(report),
        }
    }

    /// Makes a saved plan ready for [`Engine::apply`], or refuses if anything that it rests on has moved.
    pub async fn revive(&self, session: &Session, saved: &SavedPlan) -> Result<Plan, Error> {
        let plan = self.engine.revive(session.state().clone(), saved).await?;
        crate::build::check_plan(&self.platform.loaded, &plan)?;
        Ok(plan)
    }

    /// The state that the config and the ownership tags in AWS lead to. Keep it with [`Session::save`].
    pub async fn recover(&self, session: &Session) -> Result<State, Error> {
        Ok(self.engine.recover(session.state().clone(), &self.platform.drawing(self.engine.timing)).await?)
    }
}
