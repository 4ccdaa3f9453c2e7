//! From the references in a config's texts to edges of the graph. The config has checked that each names something.

use eksctl_config::{Piece, Reference, pieces};
use eksctl_engine::{Address, Handle, Input, Output};
use serde_json::{Value, json};

use super::Context;

impl Context<'_> {
    /// The value of a reference such as `buckets.uploads.arn`. The item may be built earlier or later.
    pub fn reference(&self, text: &str) -> Input {
        // The graph reports an address that nothing has.
        let Some(reference) = Reference::parse(text) else { return Handle::<()>::at(text).id() };
        let item = Address::from(reference.item());
        let address = reference.attribute.part.map_or_else(|| item.clone(), |part| item.child(part));
        Handle::<()>::at(address).get(Output::new(reference.attribute.output))
    }

    /// A text of a field that is marked `x-references`.
    pub fn text(&self, text: &str) -> Input {
        let input = |piece| match piece {
            Piece::Text(text) => text.into(),
            Piece::Reference(reference) => self.reference(reference),
        };
        match pieces(text).as_deref() {
            Some([only]) => input(*only),
            Some(pieces) => Input::concat(pieces.iter().copied().map(input)),
            None => text.into(),
        }
    }

    /// A document of such a field, ready to stand in a spec.
    pub fn document(&self, document: &Value) -> Value {
        match document {
            Value::String(text) => json!(self.text(text)),
            Value::Array(items) => items.iter().map(|item| self.document(item)).collect(),
            Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), self.document(value))).collect(),
            other => other.clone(),
        }
    }
}
