use std::sync::Arc;

use async_trait::async_trait;
use eksctl_config::Loaded;
use eksctl_engine::{Address, Blueprint, Graph, Pace, Snapshot, Timing};
use futures::lock::Mutex;

use crate::build::{self, Context};
use crate::facts::Answers;
use crate::{Account, Error, Lookups};

/// Adds an embedder's own resources to the graph, after the config's.
pub type Extension = Arc<dyn Fn(&mut Graph, &Snapshot) + Send + Sync>;

/// The blueprint of a config in one account.
#[derive(Clone)]
pub struct Platform {
    /// The config.
    pub loaded: Arc<Loaded>,
    /// The account.
    pub account: Account,
    /// Answers the builder's questions.
    pub lookups: Lookups,
    /// More resources.
    pub extensions: Vec<Extension>,
    /// Move pinned AMI releases and add-on versions to the newest.
    pub update_pins: bool,
}

/// A platform during one plan, for which the answers are kept.
pub(crate) struct Drawing<'a> {
    platform: &'a Platform,
    pace: Pace,
    answers: Mutex<Answers>,
}

impl Platform {
    /// The resources that the config asks for, given those in `snapshot`. Nothing is read but the builder's look-ups.
    pub async fn graph(&self, snapshot: &Snapshot, timing: Timing) -> Result<Graph, Error> {
        self.drawing(timing).draw(snapshot).await
    }

    pub(crate) fn drawing(&self, timing: Timing) -> Drawing<'_> {
        Drawing { platform: self, pace: Pace::quiet(timing), answers: Mutex::default() }
    }
}

impl Drawing<'_> {
    async fn draw(&self, snapshot: &Snapshot) -> Result<Graph, Error> {
        let mut answers = self.answers.lock().await;
        loop {
            let mut cx = Context::new(self.platform, snapshot, &answers);
            let finished = build::all(&mut cx).is_ok();
            match cx.finish(finished)? {
                Ok(mut graph) => {
                    self.platform.extensions.iter().for_each(|extend| extend(&mut graph, snapshot));
                    return Ok(graph);
                }
                Err(questions) => answers.extend(self.platform.lookups.answer(questions, &self.pace).await),
            }
        }
    }
}

#[async_trait]
impl Blueprint for Drawing<'_> {
    async fn build(&self, snapshot: &Snapshot) -> Result<Graph, eksctl_engine::Error> {
        self.draw(snapshot).await.map_err(|error| eksctl_engine::Error::Blueprint(Box::new(error)))
    }

    fn renames(&self) -> Vec<(Address, Address)> {
        let renamed = &self.platform.loaded.config.renamed;
        renamed.iter().map(|rename| (rename.from.as_str().into(), rename.to.as_str().into())).collect()
    }

    /// Names alone, since the same files are reached by other paths on other machines.
    fn files(&self) -> Vec<String> {
        let files = self.platform.loaded.files();
        files.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect()
    }
}
