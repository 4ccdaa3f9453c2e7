//! The config crate, through its public API.

#![allow(clippy::unwrap_used)]

mod data;
mod eksctl;
mod habits;
mod limits;
mod overlays;
mod reports;
mod rules;
mod schema;

use eksctl_config::{Config, Diagnostic, Loaded, Options, Report, Source, load_sources};

/// Three lines, so a body starts on line 4.
const HEADER: &str = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: shop, region: us-west-2}\n";

fn load_with(body: &str, options: &Options) -> Result<Loaded, Report> {
    load_sources(vec![Source::new("cluster.yaml", format!("{HEADER}{body}"))], options)
}

fn valid(body: &str) -> Config {
    load_with(body, &Options::default()).unwrap_or_else(|report| panic!("{report}")).config
}

fn invalid(body: &str) -> Report {
    load_with(body, &Options::default()).err().unwrap_or_else(|| panic!("accepted: {body}"))
}

fn only(mut report: Report) -> Diagnostic {
    assert_eq!(report.diagnostics.len(), 1, "{report}");
    report.diagnostics.remove(0)
}

fn position(error: &Diagnostic) -> String {
    let location = error.location.as_ref().unwrap();
    format!("{}:{}:{}", location.file, location.line, location.column)
}
