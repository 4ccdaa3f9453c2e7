//! Every reference names something, and none leads back to where it stands.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::attributes::{SECTIONS, Section};
use crate::conform::Use;
use crate::path::Path;
use crate::problem::{Flaw, Problems, nearest, quote};
use crate::reference::Reference;
use crate::tree::{Content, Node};

/// From each item to the items that its own resource waits for.
type Edges<'a> = BTreeMap<String, Vec<(String, &'a Use)>>;

pub fn check(uses: &[Use], tree: &Node, broken: &HashSet<Path>, problems: &mut Problems) {
    let sections: HashMap<_, HashMap<_, _>> = SECTIONS
        .iter()
        .map(|section| (section.path, items(tree, section).iter().filter_map(named).collect()))
        .collect();
    let mut edges = Edges::new();
    for used in uses {
        let reference = match Reference::read(&used.reference) {
            Ok(reference) if broken.contains(&Path::new(reference.section.path)) => continue,
            Ok(reference) => reference,
            Err(flaw) => {
                problems.add(used.span, &used.path, flaw);
                continue;
            }
        };
        let holder = holder(tree, &used.path);
        let flaw = missing(&used.reference, reference, &sections[reference.section.path], problems.is_full())
            .or_else(|| outlived(holder.as_ref()?.0, reference));
        match (flaw, holder) {
            (Some(flaw), _) => problems.add(used.span, &used.path, flaw),
            (None, Some((_, item))) => edges.entry(item).or_default().push((reference.item(), used)),
            (None, None) => {}
        }
    }
    cycles(&edges, problems);
}

fn items<'a>(tree: &'a Node, section: &Section) -> &'a [Node] {
    match section.path.split('.').try_fold(tree, Node::get).map(|node| &node.content) {
        Some(Content::List(items)) => items,
        _ => &[],
    }
}

fn named(item: &Node) -> Option<(&str, &Node)> {
    Some((item.get("name")?.text()?, item))
}

fn missing(text: &str, reference: Reference, items: &HashMap<&str, &Node>, hurry: bool) -> Option<Flaw> {
    let (section, name) = (reference.section.path, reference.name);
    let Some(item) = items.get(name) else {
        let hint = match nearest(name, items.keys().copied().filter(|_| !hurry)) {
            Some(meant) => format!("did you mean {}?", quote(meant)),
            None => format!("add it to `{section}`, or give the file that declares it with -f"),
        };
        return Some(Flaw::new(format!("{} refers to nothing: `{section}` has no {}", quote(text), quote(name)), hint));
    };
    let is_false =
        |field: &&&str| item.get(field).and_then(Node::text).is_some_and(|text| text.eq_ignore_ascii_case("false"));
    if let Some(field) = reference.attribute.unless_off.iter().find(is_false) {
        let message = format!("{} refers to nothing: {} has `{field}: false`", quote(text), quote(&reference.item()));
        return Some(Flaw::new(message, format!("turn `{field}` on, or remove the reference")));
    }
    let is_off = |field: &Node| field.is_absent() || field.text() == Some("false");
    let needed = reference.attribute.needs.filter(|field| item.get(field).is_none_or(is_off))?;
    let message = format!("{} refers to nothing: {} has no `{needed}`", quote(text), quote(&reference.item()));
    Some(Flaw::new(message, format!("give it `{needed}`, or remove the reference")))
}

/// The item whose own resource holds the field at `path`.
fn holder(tree: &Node, path: &Path) -> Option<(&'static Section, String)> {
    let path = path.to_string();
    let (list, rest) = path.split_once('[')?;
    let (index, field) = rest.split_once("].")?;
    let section = SECTIONS.iter().find(|section| section.path == list)?;
    let (name, _) = named(items(tree, section).get(index.parse::<usize>().ok()?)?)?;
    section.own_fields.contains(&field.split(['.', '[']).next()?).then(|| (section, format!("{list}.{name}")))
}

/// `destroy` keeps all that kept data waits for, and must never have to keep the VPC.
fn outlived(holder: &Section, reference: Reference) -> Option<Flaw> {
    (reference.section.needs_vpc && !holder.needs_vpc).then(|| {
        let message = format!("`{}` can outlive the VPC, and {} cannot", holder.path, quote(&reference.item()));
        Flaw::new(message, "write the value itself, or a pattern with `*`")
    })
}

/// A depth-first search that keeps its own stack, since a chain can be as long as the file.
fn cycles(edges: &Edges, problems: &mut Problems) {
    let mut is_open = HashMap::new();
    for (start, next) in edges {
        if is_open.contains_key(start) {
            continue;
        }
        is_open.insert(start, true);
        let mut trail = vec![(start, next.iter())];
        while let Some((item, next)) = trail.last_mut() {
            let Some((target, used)) = next.next() else {
                is_open.insert(*item, false);
                trail.pop();
                continue;
            };
            match (is_open.get(target), edges.get(target)) {
                (Some(true), _) if !problems.is_full() => {
                    let ring = trail.iter().map(|(item, _)| *item).skip_while(|item| *item != target);
                    problems.add(used.span, &used.path, cycle(&ring.chain([target]).collect::<Vec<_>>()));
                }
                (None, Some(next)) => {
                    is_open.insert(target, true);
                    trail.push((target, next.iter()));
                }
                _ => {}
            }
        }
    }
}

fn cycle(ring: &[&String]) -> Flaw {
    const MOST_SHOWN: usize = 20;
    let mut shown: Vec<_> = ring.iter().take(MOST_SHOWN).map(|item| quote(item)).collect();
    shown.extend((ring.len() > MOST_SHOWN).then(|| "…".to_owned()));
    let hint = match ring.len() {
        2 => "a statement with no `Resource` is about the item itself; otherwise write the value out",
        _ => "each waits for the next, so none can be made first; write one of the values out",
    };
    Flaw::new(format!("these references form a cycle: {}", shown.join(" -> ")), hint)
}
