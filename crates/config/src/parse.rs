//! YAML and JSON text to trees: anchors, merge keys, duplicates and the limits.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, StrInput, Tag};

use crate::limits::{MAX_DEPTH, MAX_DOCUMENTS, MAX_KEY_BYTES, MAX_TEXT_BYTES, MAX_VALUES, MIB};
use crate::path::Path;
use crate::problem::{Flaw, Problems, quote};
use crate::reference;
use crate::tree::{Content, Entries, Entry, Node, Span};

const MERGE_KEY: &str = "<<";

/// An error after which the rest of a file cannot be read.
pub type Fatal = (Span, Flaw);

/// How much has been read so far, over all files, as if every alias were written out.
#[derive(Default, Clone, Copy)]
pub struct Usage {
    documents: usize,
    values: usize,
    bytes: usize,
}

impl Usage {
    /// The limit that has been passed, if any.
    pub fn excess(&self) -> Option<Flaw> {
        let limit = if self.documents > MAX_DOCUMENTS {
            return Some(Flaw::new(format!("the limit of {MAX_DOCUMENTS} documents is passed"), "join some of them"));
        } else if self.values > MAX_VALUES {
            format!("{MAX_VALUES} keys and values")
        } else if self.bytes > MAX_TEXT_BYTES {
            format!("{} MiB of text", MAX_TEXT_BYTES / MIB)
        } else {
            return None;
        };
        Some(Flaw::new(
            format!("with its aliases and variables expanded, the config passes the limit of {limit}"),
            "look for an alias that repeats other aliases",
        ))
    }
}

struct Anchor {
    node: Node,
    values: usize,
    bytes: usize,
    height: usize,
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    file: u32,
    env: Option<&'a BTreeMap<String, String>>,
    usage: &'a mut Usage,
    problems: &'a mut Problems,
    anchors: HashMap<usize, Anchor>,
    /// The deepest level reached inside the node that is being read.
    deepest: usize,
}

/// The documents of one file, without the empty ones. References are substituted when there is an `env`.
pub fn documents(
    text: &str,
    file: u32,
    env: Option<&BTreeMap<String, String>>,
    usage: &mut Usage,
    problems: &mut Problems,
) -> Result<Vec<Node>, Fatal> {
    let events = Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false });
    let mut reader = Reader { events, file, env, usage, problems, anchors: HashMap::new(), deepest: 0 };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(documents),
            (Event::DocumentStart { .. }, _) => reader.usage.documents += 1,
            (event, span) if event.is_node() => {
                documents.extend(Some(reader.node(event, span, 0)?).filter(|node| !node.is_null()));
            }
            _ => {}
        }
    }
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Fatal> {
        match self.events.next() {
            Some(Ok((event, span))) => Ok((event, self.span(span.start, span.end))),
            Some(Err(error)) => Err((self.span(*error.marker(), *error.marker()), syntax_flaw(&error))),
            None => Err((Span::NOWHERE, Flaw::new("the file ends too early", "check that it is complete"))),
        }
    }

    fn span(&self, start: Marker, end: Marker) -> Span {
        // The limit on a file's size keeps all of these far below 32 bits.
        let offset = |marker: Marker| marker.byte_offset().unwrap_or(0) as u32;
        let (line, column) = (start.line() as u32, start.col() as u32 + 1);
        Span { file: self.file, line, column, start: offset(start), end: offset(end) }
    }

    fn spend(&mut self, values: usize, bytes: usize, depth: usize, span: Span) -> Result<(), Fatal> {
        self.usage.values += values;
        self.usage.bytes += bytes;
        self.deepest = self.deepest.max(depth);
        let excess = if depth > MAX_DEPTH { Some(too_deep()) } else { self.usage.excess() };
        excess.map_or(Ok(()), |flaw| Err((span, flaw)))
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Fatal> {
        let before = *self.usage;
        let deepest_outside = std::mem::replace(&mut self.deepest, depth);
        self.spend(1, 0, depth, span)?;
        let (anchor_id, tag_flaw) = (event.anchor_id(), event.tag().and_then(tag_flaw));
        let mut node = match event {
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span, depth)?,
            Event::Scalar { value, style, tag, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. })
                    && !tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let node = Node { content: self.scalar(&value, plain), span };
                self.spend(0, node.text().map_or(0, str::len), depth, span)?;
                node
            }
            Event::SequenceStart { .. } => self.list(span, depth)?,
            Event::MappingStart { .. } => self.map(span, depth)?,
            _ => return Err((span, Flaw::new("a value is missing here", "check the indentation"))),
        };
        if let Some(flaw) = tag_flaw {
            node.content = Content::Flawed(Arc::new(flaw));
        }
        if let Some(id) = anchor_id {
            let (values, bytes) = (self.usage.values - before.values, self.usage.bytes - before.bytes);
            self.anchors.insert(id, Anchor { node: node.clone(), values, bytes, height: self.deepest - depth });
        }
        self.deepest = self.deepest.max(deepest_outside);
        Ok(node)
    }

    fn alias(&mut self, id: usize, span: Span, depth: usize) -> Result<Node, Fatal> {
        let Some(anchor) = self.anchors.get(&id) else {
            return Err((span, Flaw::new("this alias is inside its own anchor", "a value cannot contain itself")));
        };
        let node = Node { content: anchor.node.content.clone(), span };
        self.spend(anchor.values - 1, anchor.bytes, depth + anchor.height, span)?;
        Ok(node)
    }

    fn scalar(&self, text: &str, plain: bool) -> Content {
        match self.env.map_or(Ok(None), |env| reference::substitute(text, env)) {
            Err(flaw) => Content::Flawed(Arc::new(flaw)),
            Ok(Some(substituted)) => Content::Text(substituted.into()),
            Ok(None) if !plain => Content::Text(text.into()),
            Ok(None) if matches!(text, "" | "~" | "null" | "Null" | "NULL") => Content::Null,
            Ok(None) => Content::Plain(text.into()),
        }
    }

    fn list(&mut self, span: Span, depth: usize) -> Result<Node, Fatal> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Node { content: Content::List(Arc::new(items)), span }),
                (event, item_span) => items.push(self.node(event, item_span, depth + 1)?),
            }
        }
    }

    fn map(&mut self, span: Span, depth: usize) -> Result<Node, Fatal> {
        let mut entries = Entries::new();
        let mut merged = None;
        loop {
            let key = match self.next()? {
                (Event::MappingEnd { .. }, _) => break,
                (event, key_span) => self.node(event, key_span, depth + 1)?,
            };
            let (event, value_span) = self.next()?;
            let entry = Entry { key_span: key.span, value: self.node(event, value_span, depth + 1)? };
            let flaw = match key.content {
                Content::Plain(name) if &*name == MERGE_KEY => merged
                    .replace(entry.value)
                    .map(|_| Flaw::new("`<<` is given twice", "merge several maps with `<<: [*first, *second]`")),
                Content::Plain(name) | Content::Text(name) => insert(&mut entries, name, entry),
                Content::Flawed(flaw) => Some(Arc::unwrap_or_clone(flaw)),
                _ => Some(Flaw::new("a key must be text", "put it in quotes; a `{{ template }}` is not expanded")),
            };
            if let Some(flaw) = flaw {
                self.problems.add(key.span, &Path::ROOT, flaw);
            }
        }
        let span = entries.first().map_or(span, |(_, entry)| entry.key_span);
        match merged {
            Some(Node { content: Content::List(maps), .. }) => {
                maps.iter().for_each(|map| self.merge(&mut entries, map))
            }
            Some(map) => self.merge(&mut entries, &map),
            None => {}
        }
        Ok(Node::map(entries, span))
    }

    /// Adds the keys of `from` that are not there yet: a map's own keys, and earlier merges, win.
    fn merge(&mut self, entries: &mut Entries, from: &Node) {
        let Content::Map(inherited) = &from.content else {
            let flaw = Flaw::new(format!("`<<` needs a map, found {}", from.description()), "write `<<: *anchor`");
            return self.problems.add(from.span, &Path::ROOT, flaw);
        };
        for (key, entry) in inherited.iter() {
            entries.entry(key.clone()).or_insert_with(|| entry.clone());
        }
    }
}

fn insert(entries: &mut Entries, key: Arc<str>, entry: Entry) -> Option<Flaw> {
    if key.len() > MAX_KEY_BYTES {
        return Some(Flaw::new(format!("this key passes the limit of {MAX_KEY_BYTES} bytes"), "shorten it"));
    }
    if let Some(first) = entries.get(&key) {
        let hint = format!("it is first given on line {}; keep one", first.key_span.line);
        return Some(Flaw::new(format!("duplicate key {}", quote(&key)), hint));
    }
    entries.insert(key, entry);
    None
}

fn tag_flaw(tag: &Tag) -> Option<Flaw> {
    let known =
        ["str", "int", "float", "bool", "null", "map", "seq"].iter().any(|name| tag.is_yaml_core_schema_tag(name));
    (!known).then(|| {
        let message = format!("the YAML tag {} has no meaning here", quote(&tag.original()));
        Flaw::new(message, "remove it, or quote a text that starts with `!`")
    })
}

fn too_deep() -> Flaw {
    Flaw::new(format!("the nesting passes the limit of {MAX_DEPTH} levels"), "look for a bracket that is never closed")
}

fn syntax_flaw(error: &ScanError) -> Flaw {
    let hint = match error.kind() {
        ErrorKind::RecursionLimitExceeded => return too_deep(),
        ErrorKind::UnknownAnchor => "define the anchor earlier in this document, or quote a text that starts with `*`",
        _ => "use plain spaces (no tabs or no-break spaces), close brackets and quotes, and quote text with `: `",
    };
    Flaw::new(format!("invalid YAML: {}", error.info()), hint)
}
