//! What the commands share: the config, the lock, Ctrl-C and questions.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use eksctl_config::{Config, Loaded, Options};
use eksctl_engine::state::{self, Holder, Session, Store};
use eksctl_engine::{CancellationToken, State, Timing};
use eksctl_stack::{Settings, Stack, StateLocation};
use tokio::time::timeout;

use crate::args::{Approval, Common};
use crate::failure::{Failure, Outcome};
use crate::render::style::{STRONG, paint};
use crate::{Backend, console};

/// Long enough for a free lock to be taken.
const MOMENT: Duration = Duration::from_secs(2);

pub struct Context<'a> {
    pub backend: &'a dyn Backend,
    pub common: Common,
    pub cancel: CancellationToken,
}

pub fn load(common: &Common) -> Outcome<Loaded> {
    if common.files.is_empty() {
        return Err(Failure::new("no config file was given", "name it with -f, such as `-f cluster.yaml`"));
    }
    let options = Options { region: common.region.clone(), ..Options::from_process_env() };
    Ok(eksctl_config::load(&common.files, &options)?)
}

/// The same place, whichever folder it is named from.
pub fn absolute(location: StateLocation) -> Outcome<StateLocation> {
    let StateLocation::Folder(folder) = &location else { return Ok(location) };
    let failed = |error| Failure::new(format!("cannot find {location}: {error}"), "give the folder's full path");
    std::path::absolute(folder).map(StateLocation::Folder).map_err(failed)
}

/// The holder of a lock that is taken without asking AWS who is calling.
pub fn local_user() -> Holder {
    Holder::new(std::env::var("USER").unwrap_or_else(|_| "a user".to_owned()))
}

fn interrupted() -> Failure {
    Failure::new("interrupted", "nothing was changed; run the command again when you are ready")
}

impl Context<'_> {
    pub fn settings(&self) -> Settings {
        let Common { profile, state, lock_timeout, timeout, .. } = &self.common;
        let timing = Timing { step_timeout: *timeout, ..Timing::default() };
        let (profile, state) = (profile.clone(), state.clone());
        Settings { profile, state, lock_timeout: *lock_timeout, timing, ..Settings::default() }
    }

    pub fn location(&self, config: &Config) -> Outcome<StateLocation> {
        let location = StateLocation::of(config, self.common.state.as_ref());
        location.map_err(|message| Failure::new(message, "mend `state.location`"))
    }

    /// For work that changes nothing, and so can be dropped at any point.
    pub async fn unless_interrupted<T, E: Into<Failure>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Outcome<T> {
        self.cancel.run_until_cancelled(work).await.ok_or_else(interrupted)?.map_err(Into::into)
    }

    pub async fn connect(&self, update_pins: bool) -> Outcome<Stack> {
        let settings = Settings { update_pins, ..self.settings() };
        self.unless_interrupted(self.backend.connect(load(&self.common)?, &settings)).await
    }

    pub async fn store(&self, config: &Config, location: &StateLocation) -> Outcome<Arc<dyn Store>> {
        self.unless_interrupted(self.backend.store(config, location, &self.settings())).await
    }

    /// The store that the config files and `--state` lead to.
    pub async fn own_store(&self) -> Outcome<Arc<dyn Store>> {
        let config = load(&self.common)?.config;
        self.store(&config, &self.location(&config)?).await
    }

    /// The state, which must exist, read without a lock.
    pub async fn read(&self, store: &dyn Store) -> Outcome<State> {
        let hint = "apply the config first, or point --state at its state; `state recover` rebuilds state that is lost";
        let found = self.unless_interrupted(state::load(store)).await?;
        found.ok_or_else(|| Failure::new(format!("there is no state at {}", store.location()), hint))
    }

    /// Does `work` under the lock that `open` takes, and gives the lock up however that ends.
    pub async fn locked<T, E: Into<Failure>>(
        &self,
        open: impl Future<Output = Result<Session, E>>,
        work: impl AsyncFnOnce(&mut Session) -> Outcome<T>,
    ) -> Outcome<T> {
        // The first wait is not cut short: a lease that is dropped half taken would block others until it lapses.
        let mut open = pin!(open);
        let mut session = match timeout(MOMENT, &mut open).await {
            Ok(opened) => opened.map_err(Into::into)?,
            Err(_) => {
                console::note("Waiting for the lock on the state.\n");
                self.unless_interrupted(open).await?
            }
        };
        let outcome = work(&mut session).await;
        let closed = session.close().await;
        outcome.and_then(|value| Ok(closed.map(|()| value)?))
    }

    /// Asks a question that `yes` answers.
    pub async fn confirm(&self, approval: Approval, question: &str) -> Outcome {
        let agrees = |answer: &str| ["y", "yes"].contains(&answer.to_lowercase().as_str());
        self.require(approval, &format!("{question} [y/N]"), agrees).await
    }

    pub async fn require(&self, approval: Approval, question: &str, agrees: impl Fn(&str) -> bool) -> Outcome {
        if self.cancel.is_cancelled() {
            return Err(interrupted());
        }
        if approval.yes {
            return Ok(());
        }
        if !console::can_ask() {
            return Err(Failure::new("nothing was changed: there is no terminal to ask on", "pass --yes to go ahead"));
        }
        match self.cancel.run_until_cancelled(console::ask(&format!("\n{} ", paint(STRONG, question)))).await {
            Some(answer) if agrees(&answer) => Ok(()),
            Some(_) => Err(Failure::Other { message: "not approved; nothing was changed".to_owned(), hint: None }),
            None => {
                console::note("\n");
                Err(interrupted())
            }
        }
    }
}
