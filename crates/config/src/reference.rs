//! `${{ … }}` references, and the `${VAR}` that a preprocessor left behind.
//!
//! The environment is read while a file is parsed. References to items stay in the text for the graph builder.

use std::collections::BTreeMap;

use crate::attributes::{Attribute, SECTIONS, Section};
use crate::limits::MAX_TEXT_BYTES;
use crate::problem::{Flaw, quote, suggestion};

const OPEN: &str = "${{";
const CLOSE: &str = "}}";
/// Between the brackets, this stands for the opening brackets as text.
const QUOTED_OPEN: &str = "'${{'";

/// A part of a text that may hold references.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Text as it stands.
    Text(&'a str),
    /// What is between the brackets, such as `buckets.uploads.arn`.
    Reference(&'a str),
}

/// The parts of a text, or `None` if a reference is never closed.
pub fn pieces(text: &str) -> Option<Vec<Piece<'_>>> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some((before, inside)) = rest.split_once(OPEN) {
        let (inside, after) = inside.split_once(CLOSE)?;
        pieces.push(Piece::Text(before));
        pieces.push(match inside.trim() {
            QUOTED_OPEN => Piece::Text(OPEN),
            reference => Piece::Reference(reference),
        });
        rest = after;
    }
    pieces.push(Piece::Text(rest));
    pieces.retain(|piece| *piece != Piece::Text(""));
    Some(pieces)
}

/// A reference to an attribute of an item.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    /// The list that the item is in.
    pub section: &'static Section,
    /// The item's name.
    pub name: &'a str,
    /// What is wanted of it.
    pub attribute: &'static Attribute,
}

impl<'a> Reference<'a> {
    /// Reads `SECTION.NAME.ATTRIBUTE`. Whether the item exists is not judged.
    pub fn parse(text: &'a str) -> Option<Self> {
        Self::read(text).ok()
    }

    pub(crate) fn read(text: &'a str) -> Result<Self, Flaw> {
        let parts = text.rsplit_once('.').and_then(|(item, attribute)| Some((item.rsplit_once('.')?, attribute)));
        let Some(((path, name), attribute)) = parts else {
            let hint = "write a section, a name and an attribute, like `${{ buckets.uploads.arn }}`";
            return Err(Flaw::new(format!("{} is not a reference", quote(text)), hint));
        };
        let Some(section) = SECTIONS.iter().find(|section| section.path == path) else {
            let paths: Vec<_> = SECTIONS.iter().map(|section| section.path).collect();
            let message = format!("{} refers to nothing: {} has no items to refer to", quote(text), quote(path));
            return Err(Flaw::new(message, suggestion(path, &paths)));
        };
        if section.secret.contains(&attribute) {
            return Err(Flaw::new(
                format!("{} is a secret value, and here it would end up in state and in plans", quote(text)),
                "refer to the secret's ARN, and let whatever needs the value read it from Secrets Manager",
            ));
        }
        let Some(attribute) = section.attributes.iter().find(|known| known.name == attribute) else {
            let names: Vec<_> = section.attributes.iter().map(|known| known.name).collect();
            let message = format!("{} refers to nothing: `{path}` have no {}", quote(text), quote(attribute));
            return Err(Flaw::new(message, suggestion(attribute, &names)));
        };
        Ok(Self { section, name, attribute })
    }

    /// The item's address, such as `buckets.uploads`.
    pub fn item(&self) -> String {
        format!("{}.{}", self.section.path, self.name)
    }
}

pub(crate) fn has_brackets(text: &str) -> bool {
    text.contains(OPEN)
}

pub(crate) fn closed_pieces(text: &str) -> Result<Vec<Piece<'_>>, Flaw> {
    pieces(text).ok_or_else(|| Flaw::new("`${{` is never closed", "end the reference with `}}`"))
}

/// Puts in the environment's values, quoted so that none can pass for a reference. `None` when there is no reference.
pub(crate) fn substitute(text: &str, env: &BTreeMap<String, String>) -> Result<Option<String>, Flaw> {
    if !has_brackets(text) {
        return Ok(None);
    }
    let quoted = |text: &str| text.replace(OPEN, &format!("{OPEN} {QUOTED_OPEN} {CLOSE}"));
    let (mut result, mut run) = (String::new(), String::new());
    for piece in closed_pieces(text)? {
        // Text past the limit is refused by the caller, so there is no need to finish it.
        if result.len() + run.len() > MAX_TEXT_BYTES {
            break;
        }
        match piece {
            Piece::Text(text) => run.push_str(text),
            Piece::Reference(reference) => match reference.strip_prefix("env.") {
                Some(name) => run.push_str(variable(name, env)?),
                None => result += &format!("{}{OPEN} {reference} {CLOSE}", quoted(&std::mem::take(&mut run))),
            },
        }
    }
    Ok(Some(result + &quoted(&run)))
}

fn variable<'a>(name: &str, env: &'a BTreeMap<String, String>) -> Result<&'a str, Flaw> {
    env.get(name).map(String::as_str).ok_or_else(|| {
        Flaw::new(format!("the environment variable {} is not set", quote(name)), "export it, or write the value here")
    })
}

/// The text of a field that takes no references.
pub(crate) fn plain(text: &str) -> Result<String, Flaw> {
    let only_text = |piece| match piece {
        Piece::Text(text) => Ok(text),
        Piece::Reference(reference) => Reference::read(reference).and_then(|_| {
            Err(Flaw::new(
                format!("the reference {} cannot be used in this field", quote(reference)),
                "write the value itself; references work in outputs, policies, principals, keys and DNS records",
            ))
        }),
    };
    closed_pieces(text)?.into_iter().map(only_text).collect()
}

/// Refuses a shell-style variable, for the fields in which it can never be meant as text.
pub(crate) fn refuse_leftover(text: &str) -> Result<(), Flaw> {
    let Some((_, inside)) = text.split_once("${") else { return Ok(()) };
    let name: String = inside.chars().take_while(|&c| c.is_ascii_alphanumeric() || c == '_').take(64).collect();
    let name = if name.is_empty() { "NAME" } else { &name };
    Err(Flaw::new(
        format!("{} holds a variable that was never filled in", quote(text)),
        format!("to read the environment, write `{OPEN} env.{name} {CLOSE}`"),
    ))
}
