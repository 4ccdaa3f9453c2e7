//! Names of fields, such as `managedNodeGroups[0].minSize`, and the way from a name to a position.

use std::fmt;

use crate::limits::MAX_KEY_BYTES;
use crate::schema::{self, Shape};
use crate::tree::{Content, Node, Span};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Path(String);

impl Path {
    pub const ROOT: Self = Self(String::new());

    pub fn new(path: &str) -> Self {
        Self(path.to_owned())
    }

    pub fn key(&self, key: &str) -> Self {
        Self(if self.is_root() { key.to_owned() } else { [&self.0, ".", key].concat() })
    }

    pub fn index(&self, index: usize) -> Self {
        Self(format!("{self}[{index}]"))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Where the field is written, or else the nearest thing around it that is.
    pub fn locate(&self, root: &Node) -> Span {
        let (mut node, mut shape, mut span) = (root, schema::root(), root.span);
        let mut rest = self.0.as_str();
        while !rest.is_empty() {
            let step = match &node.content {
                // A key may hold dots itself, so the longest one that fits wins.
                Content::Map(entries) => prefixes(rest).find_map(|key| {
                    let entry = entries.get(key)?;
                    Some((key, &entry.value, shape.field(key), entry.span()))
                }),
                Content::List(items) => {
                    item(rest, items, shape.item()).map(|(name, item)| (name, item, shape.item(), item.span))
                }
                _ => None,
            };
            let Some((name, next, next_shape, next_span)) = step else { break };
            (node, shape, span) = (next, next_shape, next_span);
            rest = &rest[name.len()..];
            rest = rest.strip_prefix('.').unwrap_or(rest);
        }
        span
    }
}

/// Every start of `path` that ends where a step may end, the longest first.
fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    let shorter = path.rmatch_indices(['.', '[']).map(|(end, _)| &path[..end]);
    std::iter::once(path).chain(shorter).filter(|prefix| prefix.len() <= MAX_KEY_BYTES)
}

/// The item that `path` starts with, by `[index]` or by identity, and the part of `path` that named it.
fn item<'p, 'n>(path: &'p str, items: &'n [Node], shape: &Shape) -> Option<(&'p str, &'n Node)> {
    if let Some(inside) = path.strip_prefix('[') {
        let (digits, _) = inside.split_once(']')?;
        return Some((&path[..digits.len() + 2], items.get(digits.parse::<usize>().ok()?)?));
    }
    prefixes(path).find_map(|name| {
        items.iter().find(|item| shape.identity_of(item).as_deref() == Some(name)).map(|item| (name, item))
    })
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
