//! Checks a tree against the model's shape, value by value, and gives each scalar its type.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Map, Number, Value};

use crate::Source;
use crate::format::{Context, Format};
use crate::path::Path;
use crate::problem::{Flaw, Problems, nearest, quote, suggestion};
use crate::reference::{self, Piece, has_brackets, refuse_leftover};
use crate::schema::{EXTENSION_PREFIX, Record, Shape};
use crate::tree::{Content, Entries, Entry, Node, Span};

pub struct Conformer<'a> {
    pub sources: &'a [Source],
    pub home: Option<&'a str>,
    pub problems: &'a mut Problems,
    /// Fields that have been reported, so that later stages do not report what follows from them.
    pub broken: &'a mut HashSet<Path>,
    /// The references that have been met.
    pub uses: Vec<Use>,
    /// Whether the field that is being read may hold any.
    pub referring: bool,
}

/// A reference, and where it stands.
pub struct Use {
    pub reference: String,
    pub path: Path,
    pub span: Span,
}

impl Conformer<'_> {
    /// The JSON that the model deserialises from, without what is wrong. List items that are left out are also taken
    /// out of the tree, so that an index means the same in both.
    pub fn value(&mut self, node: &mut Node, shape: &Shape, path: &Path, span: Span) -> Option<Value> {
        if let (Shape::List { is_taints: true, .. }, Content::Map(entries)) = (shape, &node.content) {
            node.content = Content::List(Arc::new(entries.iter().filter_map(taint_of_entry).collect()));
        }
        if let Some(text) = node.text().filter(|text| has_brackets(text)) {
            if self.referring && matches!(shape, Shape::Text(_) | Shape::Any) && self.note_uses(text, path, span) {
                return Some(text.into());
            }
            if !self.referring {
                node.content = reference::plain(text)
                    .map_or_else(|flaw| Content::Flawed(Arc::new(flaw)), |text| Content::Text(text.into()));
            }
        }
        let result = match (shape, &mut node.content) {
            (_, Content::Flawed(flaw)) => {
                let flaw = Flaw::clone(flaw);
                self.refuse(node.span, path, flaw);
                return None;
            }
            (Shape::Record(record), Content::Map(entries)) => {
                Ok(self.record(Arc::make_mut(entries), record, path, span))
            }
            (Shape::Map { value, keys }, Content::Map(entries)) => {
                Ok(self.map(Arc::make_mut(entries), value, *keys, path))
            }
            (Shape::Any, Content::Map(entries)) => Ok(self.map(Arc::make_mut(entries), shape, None, path)),
            (Shape::List { item, most, .. }, Content::List(items)) => {
                if items.len() > *most {
                    let message = format!("{} items are more than the {most} that AWS allows", items.len());
                    self.refuse(span, path, Flaw::new(message, "remove some"));
                }
                Ok(self.list(Arc::make_mut(items), item, path))
            }
            (Shape::Any, Content::List(items)) => Ok(self.list(Arc::make_mut(items), shape, path)),
            (Shape::Any, Content::Plain(text)) => Ok(untyped(text)),
            (Shape::Text(Some(format)), Content::Plain(text) | Content::Text(text)) => {
                return self.formatted(text, *format, path, span).map(Value::from);
            }
            (_, Content::Plain(text) | Content::Text(text)) => scalar(text, shape).ok_or_else(|| mismatch(node, shape)),
            _ => Err(mismatch(node, shape)),
        };
        result.map_err(|flaw| self.refuse(span, path, flaw)).ok()
    }

    /// Whether the text holds references. It then has no value yet that a format could judge.
    fn note_uses(&mut self, text: &str, path: &Path, span: Span) -> bool {
        let before = self.uses.len();
        for piece in reference::closed_pieces(text).map_err(|flaw| self.refuse(span, path, flaw)).unwrap_or_default() {
            if let Piece::Reference(reference) = piece {
                self.uses.push(Use { reference: reference.to_owned(), path: path.clone(), span });
            }
        }
        self.uses.len() > before
    }

    fn refuse(&mut self, span: Span, path: &Path, flaw: Flaw) {
        self.problems.add(span, path, flaw);
        self.broken.insert(path.clone());
    }

    fn record(&mut self, entries: &mut Entries, record: &Record, path: &Path, span: Span) -> Value {
        let mut object = Map::new();
        for (key, entry) in entries.iter_mut() {
            let Some(shape) = record.fields.get(&**key) else {
                self.unknown_field(key, entry.key_span, record, path);
                continue;
            };
            let (span, outside) = (entry.span(), self.referring);
            self.referring |= record.referring.iter().any(|field| **field == **key);
            if !entry.value.is_absent()
                && let Some(value) = self.value(&mut entry.value, shape, &path.key(key), span)
            {
                object.insert(key.to_string(), value);
            }
            self.referring = outside;
        }
        for name in &record.required {
            let given = object.get(name).is_some_and(|value| value.as_array().is_none_or(|items| !items.is_empty()));
            if !given && self.broken.insert(path.key(name)) {
                self.problems.add(span, path, Flaw::new(format!("`{name}` is missing"), format!("add `{name}` here")));
            }
        }
        object.into()
    }

    fn unknown_field(&mut self, key: &str, span: Span, record: &Record, path: &Path) {
        let names: Vec<_> = record.fields.keys().map(String::as_str).collect();
        let hint = if self.problems.is_full() {
            "check its spelling".into()
        } else if let Some(meant) = nearest(key, names.iter().copied()) {
            self.broken.insert(path.key(meant));
            suggestion(key, &[meant])
        } else if path.is_root() {
            format!("check its indentation; a key that only holds anchors must start with `{EXTENSION_PREFIX}`")
        } else {
            suggestion(key, &names)
        };
        self.problems.add(span, path, Flaw::new(format!("unknown field {}", quote(key)), hint));
    }

    fn map(&mut self, entries: &mut Entries, shape: &Shape, keys: Option<Format>, path: &Path) -> Value {
        let mut object = Map::new();
        for (key, entry) in entries.iter_mut() {
            // `us-west-2a:` with nothing after it still asks for a subnet in eksctl.
            if entry.value.is_null() && matches!(shape, Shape::Record(_)) {
                entry.value = Node::map(Entries::new(), entry.key_span);
            } else if entry.value.is_null() {
                continue;
            }
            let (path, span) = (path.key(key), entry.span());
            let Ok(key) = reference::plain(key).map_err(|flaw| self.refuse(entry.key_span, &path, flaw)) else {
                continue;
            };
            if let Some(format) = keys {
                self.formatted(&key, format, &path, entry.key_span);
            }
            object.extend(self.value(&mut entry.value, shape, &path, span).map(|value| (key, value)));
        }
        object.into()
    }

    fn list(&mut self, items: &mut Vec<Node>, shape: &Shape, path: &Path) -> Value {
        let mut values = Vec::new();
        items.retain_mut(|item| {
            if item.is_null() {
                return false;
            }
            let (item_path, span) = (path.index(values.len()), item.span);
            let Some(value) = self.value(item, shape, &item_path, span) else {
                // The next item takes this index.
                self.broken.remove(&item_path);
                self.broken.insert(path.clone());
                return false;
            };
            values.push(value);
            true
        });
        values.into()
    }

    /// A flawed text is kept where the model can hold it: a bad `vpc.id` still says that the VPC exists.
    fn formatted(&mut self, text: &str, format: Format, path: &Path, span: Span) -> Option<String> {
        let folder = self.sources.get(span.file as usize).and_then(|source| source.path.parent());
        match format.read(text, Context { folder, home: self.home }) {
            Ok(text) => {
                if format == Format::Key && !text.starts_with("arn:") {
                    self.uses.push(Use { reference: format!("keys.{text}.arn"), path: path.clone(), span });
                }
                Some(text)
            }
            Err(flaw) => {
                self.refuse(span, path, flaw);
                (!format.is_cidr()).then(|| text.to_owned())
            }
        }
    }
}

/// `key: value:Effect` or `key: Effect`, as an item of the list form.
fn taint_of_entry((key, entry): (&Arc<str>, &Entry)) -> Option<Node> {
    let span = entry.value.span;
    let mut fields = Entries::from([("key".into(), Entry::text(key, entry.key_span))]);
    if let Some((value, effect)) = entry.value.text().and_then(|text| text.rsplit_once(':')) {
        fields.insert("value".into(), Entry::text(value, span));
        fields.insert("effect".into(), Entry::text(effect, span));
    } else {
        fields.insert("effect".into(), entry.clone());
    }
    (!entry.value.is_null()).then(|| Node::map(fields, entry.key_span))
}

/// Quotes make no difference: a value from the environment is always text, and may still be a number.
fn scalar(text: &str, shape: &Shape) -> Option<Value> {
    match shape {
        Shape::Text(_) | Shape::Any => Some(text.into()),
        Shape::Choice { values, any_case } => {
            let matches = |value: &&String| *value == text || *any_case && value.eq_ignore_ascii_case(text);
            values.iter().find(matches).map(|value| value.as_str().into())
        }
        Shape::Boolean => match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "y" | "on" => Some(true.into()),
            "false" | "no" | "n" | "off" => Some(false.into()),
            _ => None,
        },
        // JSON's grammar leaves out `010`, which is 8 in YAML 1.1 and 10 in YAML 1.2.
        Shape::Integer { min, max } => {
            let number = text.parse::<Number>().ok()?.as_f64()?;
            (number.fract() == 0.0 && (*min as f64..=*max as f64).contains(&number)).then(|| (number as u64).into())
        }
        Shape::Number => Number::from_f64(text.parse().ok()?).map(Value::from),
        Shape::Record(_) | Shape::Map { .. } | Shape::List { .. } => None,
    }
}

/// An unquoted scalar in an embedded document: a boolean or a number only if JSON would say so.
fn untyped(text: &str) -> Value {
    match text {
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => text.parse::<Number>().map_or_else(|_| text.into(), Value::from),
    }
}

fn mismatch(node: &Node, shape: &Shape) -> Flaw {
    if let Some(Err(flaw)) = node.text().map(refuse_leftover) {
        return flaw;
    }
    let (expected, hint): (String, String) = match shape {
        Shape::Record(_) | Shape::Map { .. } => ("a map".into(), "write `key: value` pairs, indented below".into()),
        Shape::List { .. } => ("a list".into(), "start each item with `- `, or write `[item]`".into()),
        Shape::Text(_) | Shape::Any => {
            ("text".into(), "write one value, in quotes if it holds `: ` or brackets".into())
        }
        Shape::Choice { values, .. } => {
            let values: Vec<_> = values.iter().map(String::as_str).collect();
            ("a known value".into(), suggestion(node.text().unwrap_or_default(), &values))
        }
        Shape::Boolean => ("a boolean".into(), "write `true` or `false`".into()),
        Shape::Integer { min, max } => {
            (format!("a whole number from {min} to {max}"), "write digits only, with no unit or leading zero".into())
        }
        Shape::Number => ("a number".into(), "write it like `0.25`".into()),
    };
    Flaw::new(format!("expected {expected}, found {}", node.description()), hint)
}
