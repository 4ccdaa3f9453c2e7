//! The compatibility table of `docs/eksctl.md`.

use std::collections::{BTreeMap, BTreeSet};

use eksctl_rs::config::{Refusal, unsupported_fields};

use super::table::{Effect, Table};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/eksctl.md");
const MARK: &str = "<!-- Generated from tests/e2e/fields/table.yaml. To refresh it: UPDATE_DOCS=1 cargo test --test e2e fields::manual -->\n";

#[derive(Default)]
struct Section {
    working: BTreeSet<String>,
    refused: BTreeSet<String>,
}

/// The top-level section, and the rest of the field.
fn split(field: &str) -> (String, &str) {
    let (section, rest) = field.split_once('.').unwrap_or((field, ""));
    (section.trim_end_matches("[]").to_owned(), rest)
}

fn render(table: &Table) -> String {
    let mut sections = BTreeMap::<_, Section>::new();
    for (effect, leaf) in table.samples() {
        let (name, rest) = split(&leaf.field);
        let section = sections.entry(name).or_default();
        match effect {
            Effect::Changes | Effect::Asked => section.working.insert(rest.to_owned()),
            Effect::Refused if leaf.value.is_boolean() => section.refused.insert(format!("`{rest}: {}`", leaf.value)),
            Effect::Refused => section.refused.insert(format!("`{rest}`")),
        };
    }
    for field in unsupported_fields().filter(|field| field.refusal == Refusal::NotSupported) {
        let (name, rest) = split(field.pattern);
        let shown = if rest.is_empty() { "All".to_owned() } else { format!("`{rest}`") };
        sections.entry(name).or_default().refused.insert(shown);
    }
    let mut text = "\n| Section | Fields that take effect | Refused by name |\n|---|--:|---|\n".to_owned();
    for (name, Section { working, refused }) in sections {
        text += &format!("| `{name}` | {} | {} |\n", working.len(), Vec::from_iter(refused).join(", "));
    }
    text += "\nThese are accepted and reach no request:\n\n| Field | Why |\n|---|---|\n";
    table.local.iter().fold(text, |text, (field, reason)| text + &format!("| `{field}` | {reason} |\n"))
}

#[test]
fn the_compatibility_table_is_current() {
    let (page, wanted) = (std::fs::read_to_string(PAGE).unwrap(), render(&Table::read()));
    let (prose, table) = page.split_once(MARK).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(PAGE, [prose, MARK, &wanted].concat()).unwrap();
    }
    assert_eq!(table, wanted, "{MARK}");
}
