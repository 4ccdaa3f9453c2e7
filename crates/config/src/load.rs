//! From files to a validated config.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use serde_json::json;

use crate::conform::Conformer;
use crate::overlay::lay_over;
use crate::parse::{self, Usage};
use crate::path::Path;
use crate::problem::{Flaw, Problems, quote};
use crate::schema::{self, EXTENSION_PREFIX};
use crate::source::check_size;
use crate::tree::{Entries, Entry, Node, Span};
use crate::unsupported;
use crate::{Config, Diagnostic, Location, Report, Source, validate};

/// What loading needs beside the files. It has no `Debug`, since an environment holds secrets.
#[derive(Clone, Default)]
pub struct Options {
    /// What `${{ env.NAME }}` reads. `HOME` is also what a path's leading `~` stands for.
    pub env: BTreeMap<String, String>,
    /// Supplies `metadata.region` when the files leave it out, and must agree with it otherwise.
    pub region: Option<String>,
}

impl Options {
    /// With this process's environment, less the variables that are not Unicode.
    pub fn from_process_env() -> Self {
        let variables = std::env::vars_os();
        let env = variables.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self { env: env.collect(), region: None }
    }
}

/// A valid config, and where it came from.
#[derive(Clone)]
pub struct Loaded {
    /// The files, merged and typed.
    pub config: Config,
    sources: Vec<Source>,
    tree: Node,
    home: Option<PathBuf>,
}

impl Loaded {
    /// Puts a config that was built in code through the same checks as a file.
    pub fn from_config(config: &Config) -> Result<Self, Report> {
        let value = serde_json::to_value(config).map_err(|error| vec![Diagnostic::new(error.to_string())])?;
        check(value.into(), Vec::new(), &Options::default(), Problems::default())
    }

    /// The files, in order and as they were given.
    pub fn files(&self) -> Vec<PathBuf> {
        self.sources.iter().map(|source| source.path.clone()).collect()
    }

    /// The `HOME` that it was loaded with.
    pub fn home(&self) -> Option<PathBuf> {
        self.home.clone()
    }

    /// The files with their text.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// An error that points at a field, such as `managedNodeGroups.system.instanceType` or `availabilityZones[1]`.
    /// When the files do not give that field, it points at the nearest thing around it that they do.
    pub fn diagnostic(&self, path: &str, message: impl Into<String>) -> Diagnostic {
        let location = Location::of(Path::new(path).locate(&self.tree), &self.sources);
        Diagnostic { path: Some(path.to_owned()), location, ..Diagnostic::new(message) }
    }
}

impl fmt::Debug for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded").field("config", &self.config).field("files", &self.files()).finish_non_exhaustive()
    }
}

/// Reads the files, lays each over the ones before it, and checks the result.
pub fn load(paths: &[impl AsRef<std::path::Path>], options: &Options) -> Result<Loaded, Report> {
    let (mut sources, mut unreadable) = (Vec::new(), Vec::new());
    for path in paths {
        match Source::read(path.as_ref()) {
            Ok(source) => sources.push(source),
            Err(diagnostic) => unreadable.push(diagnostic),
        }
    }
    if unreadable.is_empty() { load_sources(sources, options) } else { Err(unreadable.into()) }
}

/// Like [`load`], for text that is already in memory.
pub fn load_sources(sources: Vec<Source>, options: &Options) -> Result<Loaded, Report> {
    for source in &sources {
        check_size(&source.path, source.text.len()).map_err(|diagnostic| vec![diagnostic])?;
    }
    let mut problems = Problems::default();
    let Some(documents) = read_documents(&sources, options, &mut problems) else {
        return Err(problems.into_report(&sources));
    };
    let mut documents = documents.into_iter();
    let Some(mut tree) = documents.next() else {
        let start = Span { file: 0, line: 1, column: 1, start: 0, end: 0 };
        let flaw = Flaw::new("the config is empty", "it needs at least `apiVersion`, `kind` and `metadata`");
        problems.add(start, &Path::ROOT, flaw);
        return Err(problems.into_report(&sources));
    };
    check_header(&tree, &mut problems);
    documents.for_each(|document| lay_over(&mut tree, document, schema::root()));
    if let Some(region) = &options.region {
        supply_region(&mut tree, region, &mut problems);
    }
    check(tree, sources, options, problems)
}

/// `None` when some part could not be read: errors found in the rest might only follow from that.
fn read_documents(sources: &[Source], options: &Options, problems: &mut Problems) -> Option<Vec<Node>> {
    let (mut documents, mut usage, mut complete) = (Vec::new(), Usage::default(), true);
    for (file, source) in (0..).zip(sources) {
        match parse::documents(&source.text, file, Some(&options.env), &mut usage, problems) {
            Ok(read) => documents.extend(read),
            Err((span, flaw)) => {
                problems.add(span, &Path::ROOT, flaw);
                complete = false;
            }
        }
        if usage.excess().is_some() {
            return None;
        }
    }
    for document in &mut documents {
        if let Some(entries) = document.entries_mut() {
            entries.retain(|key, _| !key.starts_with(EXTENSION_PREFIX));
        } else {
            let message = format!("expected a map of sections, found {}", document.description());
            problems.add(document.span, &Path::ROOT, Flaw::new(message, "a config starts with `apiVersion:`"));
            complete = false;
        }
    }
    complete.then_some(documents)
}

fn check_header(first: &Node, problems: &mut Problems) {
    for (key, value) in [("apiVersion", json!(crate::ApiVersion::default())), ("kind", json!(crate::Kind::default()))] {
        if first.get(key).is_none_or(Node::is_absent) {
            let hint = format!("add `{key}: {value}`; if this file is an overlay, give its base first");
            problems.add(first.span, &Path::ROOT, Flaw::new(format!("the first document has no `{key}`"), hint));
        }
    }
}

fn supply_region(tree: &mut Node, region: &str, problems: &mut Problems) {
    let Some(metadata) = tree.entries_mut().and_then(|sections| sections.get_mut("metadata")) else { return };
    let Some(metadata): Option<&mut Entries> = metadata.value.entries_mut() else { return };
    match metadata.get("region").map(|entry| &entry.value).filter(|written| !written.is_absent()) {
        None => drop(metadata.insert("region".into(), Entry::text(region, Span::NOWHERE))),
        Some(written) if written.text().is_some_and(|text| text != region) => {
            let message = format!("the file says {}, but --region says {}", written.description(), quote(region));
            let flaw = Flaw::new(message, "drop --region, or set the region in an overlay");
            problems.add(written.span, &Path::new("metadata.region"), flaw);
        }
        Some(_) => {}
    }
}

fn check(mut tree: Node, sources: Vec<Source>, options: &Options, mut problems: Problems) -> Result<Loaded, Report> {
    let mut broken = HashSet::new();
    unsupported::refuse(&mut tree, &mut problems, &mut broken);

    let home = options.env.get("HOME").map(String::as_str);
    let (uses, referring) = (Vec::new(), false);
    let mut conformer =
        Conformer { sources: &sources, home, problems: &mut problems, broken: &mut broken, uses, referring };
    let span = tree.span;
    let value = conformer.value(&mut tree, schema::root(), &Path::ROOT, span).unwrap_or_default();
    let uses = conformer.uses;
    let config = serde_json::from_value(value).unwrap_or_else(|error| {
        problems.add(span, &Path::ROOT, Flaw::new(error.to_string(), "this is a bug in eksctl-rs; please report it"));
        Config::default()
    });

    validate::config(&config, &tree, &broken, &mut problems);
    validate::references(&uses, &tree, &broken, &mut problems);
    let home = home.map(PathBuf::from);
    if problems.is_empty() { Ok(Loaded { config, sources, tree, home }) } else { Err(problems.into_report(&sources)) }
}
