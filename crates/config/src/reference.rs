//! `${{ env.NAME }}` references, and the `${VAR}` that a preprocessor left behind.

use std::collections::BTreeMap;

use crate::limits::MAX_TEXT_BYTES;
use crate::problem::{Flaw, quote};

const OPEN: &str = "${{";
const CLOSE: &str = "}}";

/// Replaces each reference with its value, which is not searched again. `None` when there is no reference.
pub fn substitute(text: &str, env: &BTreeMap<String, String>) -> Result<Option<String>, Flaw> {
    if !text.contains(OPEN) {
        return Ok(None);
    }
    let (mut result, mut rest) = (String::new(), text);
    // Text past the limit is refused by the caller, so there is no need to finish it.
    while result.len() <= MAX_TEXT_BYTES
        && let Some((before, inside)) = rest.split_once(OPEN)
    {
        let Some((reference, after)) = inside.split_once(CLOSE) else {
            return Err(Flaw::new("`${{` is never closed", "end the reference with `}}`"));
        };
        result.push_str(before);
        result.push_str(resolve(reference.trim(), env)?);
        rest = after;
    }
    Ok(Some(result + rest))
}

fn resolve<'a>(reference: &str, env: &'a BTreeMap<String, String>) -> Result<&'a str, Flaw> {
    let Some(name) = reference.strip_prefix("env.") else {
        return Err(Flaw::new(
            format!("the reference {} is not supported yet", quote(reference)),
            "only `${{ env.NAME }}` can be used",
        ));
    };
    env.get(name).map(String::as_str).ok_or_else(|| {
        Flaw::new(format!("the environment variable {} is not set", quote(name)), "export it, or write the value here")
    })
}

/// Refuses a shell-style variable, for the fields in which it can never be meant as text.
pub fn refuse_leftover(text: &str) -> Result<(), Flaw> {
    let Some((_, inside)) = text.split_once("${") else { return Ok(()) };
    let name: String = inside.chars().take_while(|&c| c.is_ascii_alphanumeric() || c == '_').take(64).collect();
    let name = if name.is_empty() { "NAME" } else { &name };
    Err(Flaw::new(
        format!("{} holds a variable that was never filled in", quote(text)),
        format!("to read the environment, write `{OPEN} env.{name} {CLOSE}`"),
    ))
}
