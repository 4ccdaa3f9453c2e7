//! A document as it was written: untyped, with positions.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use crate::problem::Flaw;

/// A stretch of one of the sources. `start` and `end` are byte offsets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// For values that come from code or from the command line.
    pub const NOWHERE: Self = Self { file: u32::MAX, line: 0, column: 0, start: 0, end: 0 };
}

/// Cloning is cheap: an alias shares its anchor's contents until one of them is changed.
#[derive(Clone)]
pub struct Node {
    pub content: Content,
    pub span: Span,
}

#[derive(Clone)]
pub enum Content {
    Null,
    /// An unquoted scalar. Whether it is a number, a boolean or text is up to the field that holds it.
    Plain(Arc<str>),
    Text(Arc<str>),
    List(Arc<Vec<Node>>),
    Map(Arc<Entries>),
    /// A value that cannot be used. It is an error only if it is still there once the documents are merged.
    Flawed(Arc<Flaw>),
}

pub type Entries = IndexMap<Arc<str>, Entry>;

#[derive(Clone)]
pub struct Entry {
    pub key_span: Span,
    pub value: Node,
}

impl Entry {
    /// The best place to point at: a value of one line, or else its key.
    pub fn span(&self) -> Span {
        match self.value.text() {
            Some(text) if !text.contains('\n') => self.value.span,
            _ => self.key_span,
        }
    }

    pub fn text(text: &str, span: Span) -> Self {
        Self { key_span: span, value: Node { content: Content::Text(text.into()), span } }
    }
}

impl Node {
    pub fn map(entries: Entries, span: Span) -> Self {
        Self { content: Content::Map(Arc::new(entries)), span }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Plain(text) | Content::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        match &self.content {
            Content::Map(entries) => entries.get(key).map(|entry| &entry.value),
            _ => None,
        }
    }

    pub fn entries_mut(&mut self) -> Option<&mut Entries> {
        match &mut self.content {
            Content::Map(entries) => Some(Arc::make_mut(entries)),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    /// Null, or empty text: what a field treats as absent.
    pub fn is_absent(&self) -> bool {
        self.is_null() || self.text() == Some("")
    }

    pub fn description(&self) -> String {
        match &self.content {
            Content::Plain(text) | Content::Text(text) => crate::problem::quote(text),
            Content::List(_) => "a list".into(),
            Content::Map(_) => "a map".into(),
            Content::Null | Content::Flawed(_) => "nothing".into(),
        }
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        let content = match value {
            Value::Null => Content::Null,
            Value::Bool(_) | Value::Number(_) => Content::Plain(value.to_string().into()),
            Value::String(text) => Content::Text(text.into()),
            Value::Array(items) => Content::List(Arc::new(items.into_iter().map(Self::from).collect())),
            Value::Object(fields) => {
                let entry = |value: Value| Entry { key_span: Span::NOWHERE, value: value.into() };
                Content::Map(Arc::new(fields.into_iter().map(|(key, value)| (key.into(), entry(value))).collect()))
            }
        };
        Self { content, span: Span::NOWHERE }
    }
}
