//! The parts of a field that differ.

use std::collections::BTreeSet;

use eksctl_engine::{After, FieldChange, TAG_PREFIX};
use serde_json::Value;

use super::style::bare;

/// How much of a long text is shown on each side of its change.
const CONTEXT: usize = 20;
/// A new value that is longer than this is shown part by part.
const ONE_LINE: usize = 80;

#[derive(Debug, PartialEq)]
pub struct Difference {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

pub fn is_ownership(name: &str) -> bool {
    name.split('.').any(|part| part.starts_with(TAG_PREFIX))
}

pub fn differences(field: &FieldChange) -> Vec<Difference> {
    let mut found = Vec::new();
    match &field.after {
        After::Value(after) => compare(&field.name, &field.before, after, &mut found),
        After::UnknownUntil(addresses) => {
            let names: Vec<_> = addresses.iter().map(|address| address.as_str()).collect();
            let after = match names[..] {
                [first, second, _, _, ..] => format!("(known after {first}, {second} and {} more)", names.len() - 2),
                _ => format!("(known after {})", names.join(", ")),
            };
            let before = shown(&field.before).map(|text| if text.len() > ONE_LINE { "...".to_owned() } else { text });
            found.push(Difference { path: field.name.clone(), before, after: Some(after) });
        }
    }
    found
}

fn compare(path: &str, before: &Value, after: &Value, found: &mut Vec<Difference>) {
    let start = found.len();
    let is_long = |value: &Value| value.to_string().len() > ONE_LINE;
    match (before, after) {
        _ if before == after => return,
        (Value::Object(_), Value::Object(_)) => compare_maps(path, before, after, found),
        (Value::Null, Value::Object(_)) if is_long(after) => compare_maps(path, before, after, found),
        (Value::Array(old), Value::Array(new))
            if is_long(before) || is_long(after) || new.iter().any(Value::is_object) =>
        {
            compare_lists(path, old, new, found)
        }
        (Value::Null, Value::Array(items)) if is_long(after) => compare_lists(path, &[], items, found),
        (Value::String(before), Value::String(after)) => compare_texts(path, before, after, found),
        _ => {}
    }
    // Also when no part differs, as when only the order does.
    if found.len() == start {
        found.push(Difference { path: path.to_owned(), before: shown(before), after: shown(after) });
    }
}

fn compare_maps(path: &str, before: &Value, after: &Value, found: &mut Vec<Difference>) {
    let keys: BTreeSet<_> = [before, after].into_iter().filter_map(Value::as_object).flat_map(|m| m.keys()).collect();
    for key in keys {
        compare(&format!("{path}.{key}"), &before[key], &after[key], found);
    }
}

fn compare_lists(path: &str, before: &[Value], after: &[Value], found: &mut Vec<Difference>) {
    let (gone, new) = (only_in(before, after), only_in(after, before));
    if gone.len() == new.len() && gone.iter().chain(&new).all(|(_, item)| item.is_object()) {
        for ((_, before), (index, after)) in gone.into_iter().zip(new) {
            compare(&format!("{path}[{index}]"), before, after, found);
        }
        return;
    }
    for (index, item) in gone {
        compare(&format!("{path}[{index}]"), item, &Value::Null, found);
    }
    for (index, item) in new {
        compare(&format!("{path}[{index}]"), &Value::Null, item, found);
    }
}

fn compare_texts(path: &str, before: &str, after: &str, found: &mut Vec<Difference>) {
    if before.contains('\n') || after.contains('\n') {
        let (before, after): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
        let at = |index: usize| format!("{path}, line {}", index + 1);
        for (index, line) in only_in(&before, &after) {
            found.push(Difference { path: at(index), before: shown(&(*line).into()), after: None });
        }
        for (index, line) in only_in(&after, &before) {
            found.push(Difference { path: at(index), before: None, after: shown(&(*line).into()) });
        }
    } else if before.len().min(after.len()) > 4 * CONTEXT {
        let (before, after): (Vec<_>, Vec<_>) = (before.chars().collect(), after.chars().collect());
        let head = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
        let tail = before[head..].iter().rev().zip(after[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (head, tail) = (head.saturating_sub(CONTEXT), tail.saturating_sub(CONTEXT));
        let dots = |cut: usize| if cut > 0 { "..." } else { "" };
        let middle = |text: &[char]| {
            let kept = Value::from(text[head..text.len() - tail].iter().collect::<String>());
            Some(format!("{}{kept}{}", dots(head), dots(tail)))
        };
        found.push(Difference { path: path.to_owned(), before: middle(&before), after: middle(&after) });
    }
}

/// The items that `others` lacks, with their positions. A repeat counts by itself.
fn only_in<'a, T: PartialEq>(items: &'a [T], others: &[T]) -> Vec<(usize, &'a T)> {
    let mut unmatched: Vec<_> = others.iter().rev().collect();
    let mut is_new = |item| unmatched.iter().rposition(|other| *other == item).map(|at| unmatched.remove(at)).is_none();
    items.iter().enumerate().filter(|(_, item)| is_new(*item)).collect()
}

fn shown(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| value.to_string())
}

/// The few values that tell most about a new resource, in at most `width` characters.
pub fn gist(address: &str, fields: &[FieldChange], width: usize) -> String {
    const TELLING: [&str; 9] =
        ["version", "cidr", "zone", "instancetype", "size", "port", "destination", "arn", "name"];
    let mut parts = Vec::new();
    for field in fields.iter().filter(|field| !field.name.contains('.')) {
        let value = match &field.after {
            After::Value(Value::Array(items)) if items.iter().all(Value::is_string) => {
                items.iter().map(bare).collect::<Vec<_>>().join(",")
            }
            After::Value(value @ (Value::String(_) | Value::Number(_))) => bare(value),
            _ => continue,
        };
        let rank = TELLING.iter().position(|word| field.name.to_lowercase().trim_end_matches('s').ends_with(word));
        let is_in_address = address.ends_with(value.rsplit('/').next().unwrap_or_default());
        parts.extend(rank.filter(|_| !is_in_address).map(|rank| (rank, format!("{}={value}", field.name))));
    }
    parts.sort();
    let mut room = width;
    let fits = |part: &String| room.checked_sub(part.chars().count() + 1).map(|left| room = left).is_some();
    parts.into_iter().map(|(_, part)| part).filter(fits).collect::<Vec<_>>().join(" ")
}
