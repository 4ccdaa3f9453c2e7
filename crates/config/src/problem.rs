//! Errors while they are being collected, and the words that they share.

use std::collections::BTreeMap;

use crate::limits::MAX_DIAGNOSTICS;
use crate::path::Path;
use crate::tree::Span;
use crate::{Diagnostic, Location, Report, Source};

/// What is wrong and what to do, wherever it is.
#[derive(Debug, Clone)]
pub struct Flaw {
    pub message: String,
    pub hint: String,
}

impl Flaw {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into() }
    }
}

/// Flaws in the order of the files. One that many aliases lead to is kept once.
#[derive(Default)]
pub struct Problems {
    found: BTreeMap<(Span, String), Diagnostic>,
    omitted: usize,
}

impl Problems {
    pub fn add(&mut self, span: Span, path: &Path, flaw: Flaw) {
        let distinction = if span == Span::NOWHERE { format!("{path} {}", flaw.message) } else { flaw.message.clone() };
        self.found.entry((span, distinction)).or_insert_with(|| Diagnostic {
            path: (!path.is_root()).then(|| path.to_string()),
            ..Diagnostic::new(flaw.message).with_hint(flaw.hint)
        });
        if self.found.len() > MAX_DIAGNOSTICS {
            self.found.pop_last();
            self.omitted += 1;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// Whether further flaws will only be counted, so that a costly hint would be wasted.
    pub fn is_full(&self) -> bool {
        self.omitted > 0
    }

    pub fn into_report(self, sources: &[Source]) -> Report {
        let located = |((span, _), diagnostic)| Diagnostic { location: Location::of(span, sources), ..diagnostic };
        Report { diagnostics: self.found.into_iter().map(located).collect(), omitted: self.omitted }
    }
}

/// A user's text inside a message: short, on one line and free of terminal codes.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 80;
    let shown: String = text.chars().take(LONGEST).collect();
    let ellipsis = if shown.len() < text.len() { "…" } else { "" };
    format!("`{}{ellipsis}`", shown.escape_debug()).replace("\\\"", "\"").replace("\\'", "'")
}

/// The valid name that `given` was most likely meant to be.
pub fn nearest<'a>(given: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = given.chars().take(64).collect::<String>().to_lowercase();
    valid
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.85)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// Names the nearest valid name, or else all of them.
pub fn suggestion(given: &str, valid: &[&str]) -> String {
    match nearest(given, valid.iter().copied()) {
        Some(name) if name.eq_ignore_ascii_case(given) => format!("case matters: write `{name}`"),
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of {}", valid.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")),
    }
}
