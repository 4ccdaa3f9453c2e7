//! Laying one document over another.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::map::Entry::{Occupied, Vacant};

use crate::schema::Shape;
use crate::tree::{Content, Node};

/// Maps merge, lists of items with an identity merge by it, a null changes nothing and other values replace.
pub fn lay_over(base: &mut Node, over: Node, shape: &Shape) {
    match (&mut base.content, over.content) {
        (_, Content::Null) => {}
        (Content::Map(entries), Content::Map(later)) => {
            let entries = Arc::make_mut(entries);
            for (key, entry) in Arc::unwrap_or_clone(later) {
                let field = shape.field(&key);
                match entries.entry(key) {
                    Vacant(slot) => drop(slot.insert(entry)),
                    Occupied(slot) => {
                        let slot = slot.into_mut();
                        if !entry.value.is_null() {
                            slot.key_span = entry.key_span;
                        }
                        lay_over(&mut slot.value, entry.value, field);
                    }
                }
            }
        }
        (Content::List(items), Content::List(later)) if shape.item().has_identity() => {
            merge_items(Arc::make_mut(items), Arc::unwrap_or_clone(later), shape.item());
        }
        (_, content) => *base = Node { content, span: over.span },
    }
}

fn merge_items(items: &mut Vec<Node>, later: Vec<Node>, shape: &Shape) {
    let mut unmatched: HashMap<_, _> =
        items.iter().enumerate().filter_map(|(index, item)| Some((shape.identity_of(item)?, index))).collect();
    for item in later {
        // Each item is matched once, so a name that one document gives twice stays a duplicate.
        match shape.identity_of(&item).and_then(|identity| unmatched.remove(&identity)) {
            Some(index) => lay_over(&mut items[index], item, shape),
            None => items.push(item),
        }
    }
}
