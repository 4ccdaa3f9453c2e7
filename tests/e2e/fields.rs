//! No field is accepted and ignored. `fields/table.yaml` has a sample of each, and says how to add one.

mod drivers;
mod manual;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use eksctl_rs::config::{self, Source};
use eksctl_rs::engine::Snapshot;
use eksctl_rs::{Error, Stack};
use regex::Regex;
use serde_json::{Value, json};
use table::{Effect, Leaf, Table, schema_fields};

use crate::support::{Lab, Ran, cluster};

/// One account that never changes, in which configs become graphs.
struct Bench {
    lab: Lab,
    stack: Stack,
    snapshot: Snapshot,
    variable: Regex,
}

impl Bench {
    fn new() -> Self {
        let mut lab = Lab::new();
        let made = Ran::of(&mut lab.stand_ins("for_fields.py")).success().stdout;
        lab.env.extend(serde_json::from_str::<BTreeMap<String, String>>(&made).unwrap());
        lab.env.insert("HOME".into(), lab.folder.path().display().to_string());
        let mut stack = lab.stack(&cluster("")).unwrap();
        stack.platform.lookups = stack.platform.lookups.cached();
        let snapshot = Snapshot::empty(lab.block_on(stack.state()).unwrap().stack);
        Self { lab, stack, snapshot, variable: Regex::new(r"\$([A-Z][A-Z_0-9]*)").unwrap() }
    }

    /// The kind, spec and edges of each resource, without the outputs and remarks, which reach no request.
    fn resources(&self, document: &Value) -> Result<Value, Error> {
        let text = self.variable.replace_all(&document.to_string(), "$${{ env.$1 }}").into_owned();
        let options = config::Options { env: self.lab.env.clone(), region: None };
        let loaded =
            config::load_sources(vec![Source::new(self.lab.folder.path().join("cluster.json"), text)], &options)?;
        let mut platform = self.stack.platform.clone();
        platform.loaded = Arc::new(loaded);
        let graph = self.lab.block_on(platform.graph(&self.snapshot, self.stack.engine.timing))?;
        // Not the addresses, which AWS never sees as more than a tag of ours.
        Ok(graph.nodes().map(|(_, node)| json!([node.kind(), node.sketch(), node.dependencies()])).collect())
    }

    /// What is wrong with how one sample is treated.
    fn judge(&self, base: &Value, before: &Value, effect: Effect, leaf: &Leaf) -> Option<String> {
        self.lab.sandbox.clear_calls();
        match (effect, self.resources(&leaf.set_in(base.clone()))) {
            (Effect::Changes, Ok(after)) => (after == *before).then(|| "is accepted and ignored".to_owned()),
            (Effect::Changes, Err(error)) => Some(format!("is refused: {error}")),
            (Effect::Asked, _) => {
                let is_sent =
                    self.lab.sandbox.calls().iter().any(|c| c.params.to_string().contains(&leaf.value.to_string()));
                (!is_sent).then(|| "is in no look-up".to_owned())
            }
            (Effect::Refused, Ok(_)) => Some("is accepted".to_owned()),
            (Effect::Refused, Err(error)) => {
                let names_it =
                    |error: &config::Diagnostic| error.path.as_ref().is_some_and(|p| p.ends_with(leaf.name()));
                let by_name = matches!(&error, Error::Config(report) if report.diagnostics.iter().any(names_it));
                (!by_name).then(|| format!("is not refused by name: {error}"))
            }
        }
    }
}

#[test]
fn every_field_of_the_schema_has_a_sample_or_a_reason() {
    let (table, fields) = (Table::read(), schema_fields());
    let sampled: BTreeSet<_> = table.samples().map(|(_, leaf)| leaf.field).collect();
    let local: BTreeSet<_> = table.local.keys().cloned().collect();
    let (known, none) = (&sampled | &local, BTreeSet::new());
    assert_eq!(&fields - &known, none, "give these a row in tests/e2e/fields/table.yaml");
    assert_eq!(&known - &fields, none, "the schema lacks these");
    assert_eq!(&sampled & &local, none, "these have a sample and a reason to have none");
}

#[test]
fn every_sample_changes_a_resource_or_is_refused_by_name() {
    let (bench, mut wrong) = (Bench::new(), Vec::new());
    for trial in Table::read().trials() {
        let before = match bench.resources(&trial.base) {
            Ok(before) => before,
            Err(error) => {
                wrong.push(format!("the base {} is refused: {error}", trial.base));
                continue;
            }
        };
        assert_eq!(bench.resources(&trial.base).unwrap(), before, "a difference would prove nothing");
        assert!(trial.ready == trial.base || bench.resources(&trial.ready).is_err(), "`needs` works with no sample");
        for (effect, leaf) in &trial.samples {
            let verdict = bench.judge(&trial.ready, &before, *effect, leaf);
            wrong.extend(verdict.map(|verdict| format!("`{}: {}` {verdict}", leaf.field, leaf.value)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
