//! What every part of the builder works with.

use std::collections::BTreeSet;
use std::path::PathBuf;

use eksctl_config::{Config, Diagnostic, Loaded, Report};
use eksctl_engine::{Fault, Graph, Snapshot, Tags, short_hash};
use serde::Deserialize;

use crate::facts::{Answers, Question, question};
use crate::queries::cluster::ClusterFacts;
use crate::{Account, Error, Platform, Query};

/// The address of the provider that the stack makes.
pub const OIDC_PROVIDER: &str = "iam.oidcProvider";

/// This part cannot be built now: it waits for an answer, or an error has been noted.
#[derive(Clone, Copy, Debug)]
pub struct Halt(());

pub type Built<T = ()> = Result<T, Halt>;

pub struct Context<'a> {
    pub config: &'a Config,
    pub account: &'a Account,
    /// What exists, and so what is pinned.
    pub snapshot: &'a Snapshot,
    pub update_pins: bool,
    pub graph: Graph,
    /// The cluster of `existingCluster: true`, once it has been looked up.
    pub existing: Option<ClusterFacts>,
    loaded: &'a Loaded,
    answers: &'a Answers,
    questions: BTreeSet<Question>,
    diagnostics: Vec<Diagnostic>,
    fault: Option<Fault>,
}

impl<'a> Context<'a> {
    pub fn new(platform: &'a Platform, snapshot: &'a Snapshot, answers: &'a Answers) -> Self {
        let Platform { loaded, account, update_pins, .. } = platform;
        let (graph, existing, questions, diagnostics, fault) = Default::default();
        let (config, update_pins) = (&loaded.config, *update_pins);
        Self { config, account, snapshot, update_pins, graph, existing, loaded, answers, questions, diagnostics, fault }
    }

    /// The graph, or the questions to answer before the next try.
    pub fn finish(self, finished: bool) -> Result<Result<Graph, BTreeSet<Question>>, Error> {
        match self.fault {
            Some(fault) => Err(fault.into()),
            None if !self.questions.is_empty() => Ok(Err(self.questions)),
            None if finished && self.diagnostics.is_empty() => Ok(Ok(self.graph)),
            None => Err(Report::from(self.diagnostics).into()),
        }
    }

    /// The answer to a question that the graph depends on. Ask several before the first `?`, and they share a round trip.
    pub fn ask<Q: Query>(&mut self, query: Q) -> Built<Q::Answer> {
        self.try_ask(query)?.map_err(|fault| {
            self.fault.get_or_insert(fault);
            Halt(())
        })
    }

    /// The answer to a question that only leads to a remark or a check: `None` if the caller may not ask it.
    pub fn wonder<Q: Query>(&mut self, query: Q) -> Option<Q::Answer> {
        self.try_ask(query).ok()?.ok()
    }

    /// The answer, or the fault for the caller to judge.
    pub fn try_ask<Q: Query>(&mut self, query: Q) -> Built<Result<Q::Answer, Fault>> {
        let question = question(&query);
        let Some(answer) = self.answers.get(&question) else {
            self.questions.insert(question);
            return Err(Halt(()));
        };
        let typed = |value: &serde_json::Value| {
            Q::Answer::deserialize(value).map_err(|error| Fault::refused(error.to_string()))
        };
        Ok(answer.as_ref().map_err(Fault::clone).and_then(typed))
    }

    /// Notes an error at a field of the file, such as `managedNodeGroups.system.instanceType`.
    pub fn reject(&mut self, path: &str, message: impl Into<String>, hint: impl Into<String>) -> Halt {
        self.diagnostics.push(self.loaded.diagnostic(path, message).with_hint(hint));
        Halt(())
    }

    /// Builds every item, even after one halts, so that all their questions and errors come together.
    pub fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut build: impl FnMut(&mut Self, I) -> Built<T>,
    ) -> Built<Vec<T>> {
        let results: Vec<_> = items.into_iter().map(|item| build(self, item)).collect();
        results.into_iter().collect()
    }

    /// The user's home folder.
    pub fn home(&self) -> PathBuf {
        self.loaded.home().or_else(std::env::home_dir).unwrap_or_default()
    }

    /// The cluster's name.
    pub fn name(&self) -> &'a str {
        &self.config.metadata.name
    }

    /// Whether IAM has a provider for the cluster's issuer, or is to get one.
    pub fn with_oidc(&self) -> bool {
        self.config.iam.with_oidc == Some(true) || self.foreign_oidc_provider().is_some()
    }

    /// The ARN of the provider that an existing cluster came with.
    pub fn foreign_oidc_provider(&self) -> Option<String> {
        self.existing.as_ref()?.oidc_provider.clone().filter(|_| self.snapshot.id(&OIDC_PROVIDER.into()).is_none())
    }

    /// The tags of `metadata`, with an item's own over them. The engine adds those of ownership.
    pub fn tags<K: ToString, V: ToString>(&self, own: impl IntoIterator<Item = (K, V)>) -> Tags {
        let mut tags = self.config.metadata.tags.clone();
        tags.extend(own.into_iter().map(|(key, value)| (key.to_string(), value.to_string())));
        tags
    }

    /// The tags of `metadata`, and a `Name` for the console unless they have one.
    pub fn named_tags(&self, part: &str) -> Tags {
        let mut tags = self.config.metadata.tags.clone();
        tags.entry("Name".to_owned()).or_insert_with(|| format!("{}/{part}", self.name()));
        tags
    }

    /// A name for a service that is shared by all regions: it holds the cluster's name and the region.
    pub fn global_name(&self, part: &str, max_length: usize) -> String {
        self.derived_name(&format!("{}-{part}", self.account.region), max_length)
    }

    /// `CLUSTER-PART-HASH`. The hash stands for the whole, so two names stay apart when they are cut to `max_length`,
    /// differ only by case or punctuation, or divide the same letters between cluster and part in two ways.
    pub fn derived_name(&self, part: &str, max_length: usize) -> String {
        let hash = short_hash(&format!("{}/{part}", self.name()));
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
        let start: String =
            format!("{}-{part}", self.name()).chars().map(plain).take(max_length - hash.len() - 1).collect();
        format!("{}-{hash}", start.trim_end_matches('-'))
    }
}

/// The text of one of the config's enumerated values, as the file has it.
pub fn text_of(value: impl serde::Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| Some(value.as_str()?.to_owned())).unwrap_or_default()
}
