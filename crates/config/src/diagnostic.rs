//! Errors as users see them.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use crate::Source;
use crate::tree::Span;

/// How much of a line is quoted on each side of an error. Minified JSON is one very long line.
const EXCERPT_BYTES: usize = 200;

/// One thing that is wrong with the config.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    /// What is wrong.
    pub message: String,
    /// The field, such as `managedNodeGroups[0].minSize`.
    pub path: Option<String>,
    /// Where it is written. A config built in code has no positions.
    #[serde(flatten)]
    pub location: Option<Box<Location>>,
    /// What to do about it.
    pub hint: Option<String>,
}

/// A position in a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Location {
    /// The file, as it was given.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    #[serde(skip)]
    excerpt: Option<(String, Range<usize>)>,
}

/// Every error that was found, in the order of the files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Report {
    /// The errors.
    pub diagnostics: Vec<Diagnostic>,
    /// How many more there are, past [`MAX_DIAGNOSTICS`](crate::limits::MAX_DIAGNOSTICS).
    pub omitted: usize,
}

impl Diagnostic {
    /// An error with no position. [`Loaded::diagnostic`](crate::Loaded::diagnostic) makes one that has.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), path: None, location: None, hint: None }
    }

    /// Adds what to do about it.
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// The error with its line quoted, with or without terminal colours.
    pub fn render(&self, colour: bool) -> String {
        let title = match &self.path {
            Some(path) => format!("{path}: {}", self.message),
            None => self.message.clone(),
        };
        let mut group = Group::with_title(Level::ERROR.primary_title(title));
        if let Some(Location { file, line, column, excerpt }) = self.location.as_deref() {
            group = match excerpt {
                Some((text, marked)) => group.element(
                    Snippet::source(text)
                        .path(file)
                        .line_start(*line)
                        .annotation(AnnotationKind::Primary.span(marked.clone())),
                ),
                None => group.element(Origin::path(file).line(*line).char_column(*column)),
            };
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.with_name("hint").message(hint));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group])
    }
}

impl Location {
    pub(crate) fn of(span: Span, sources: &[Source]) -> Option<Box<Self>> {
        let source = sources.get(span.file as usize)?;
        Some(Box::new(Self {
            file: source.path.display().to_string(),
            line: span.line as usize,
            column: span.column as usize,
            excerpt: excerpt(&source.text, span.start as usize..span.end as usize),
        }))
    }
}

/// The line on which `marked` starts, and the marked part of it.
fn excerpt(text: &str, marked: Range<usize>) -> Option<(String, Range<usize>)> {
    let window_start = text.floor_char_boundary(marked.start.saturating_sub(EXCERPT_BYTES));
    let line_start = match text.get(window_start..marked.start)?.rfind(['\n', '\r']) {
        Some(line_break) => window_start + line_break + 1,
        None if window_start == 0 => 0,
        None => return None,
    };
    let window = text.get(line_start..text.floor_char_boundary(marked.start + EXCERPT_BYTES))?;
    let line = window.split(['\n', '\r']).next()?;
    let end = (marked.end.max(marked.start) - line_start).min(line.len());
    Some((line.to_owned(), marked.start - line_start..end))
}

impl Report {
    /// All the errors, with or without terminal colours.
    pub fn render(&self, colour: bool) -> String {
        let mut parts: Vec<_> = self.diagnostics.iter().map(|diagnostic| diagnostic.render(colour)).collect();
        let shown = parts.len();
        if self.omitted > 0 {
            parts.push(format!("{} errors in the config; the first {shown} are shown", shown + self.omitted));
        } else if shown > 1 {
            parts.push(format!("{shown} errors in the config"));
        }
        parts.join("\n\n")
    }
}

impl From<Vec<Diagnostic>> for Report {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, omitted: 0 }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

impl std::error::Error for Report {}
