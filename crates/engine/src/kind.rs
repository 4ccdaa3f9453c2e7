//! What the engine knows about a kind of resource without calling its service.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The spec of a kind of resource: a flat struct, compared field by field.
///
/// A spec that refers to other resources is generic over those fields: `Subnet<Input>` goes into the graph, and the
/// driver gets `Subnet<String>`. Give it `#[serde(default)]`, so that state from before a field was added still opens.
pub trait Kind: Serialize + DeserializeOwned + Default + Send + Sync + 'static {
    /// The name in state and plans, such as `ec2.subnet`. It never changes.
    const NAME: &'static str;

    /// How its fields behave. They are named as they serialize.
    fn rules() -> Rules;
}

/// A spec as it goes into the graph.
pub trait Draft: Serialize {
    /// The spec once its references are resolved.
    type Kind: Kind;
}

/// The name of a value that resources of kind `K` publish.
pub struct Output<K> {
    pub(crate) name: &'static str,
    kind: PhantomData<fn() -> K>,
}

impl<K> Output<K> {
    /// Declares an output.
    pub const fn new(name: &'static str) -> Self {
        Self { name, kind: PhantomData }
    }
}

/// What needs the user's consent by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Guard {
    /// Nothing.
    #[default]
    None,
    /// Going without it. A replacement that is ready before the old one goes is free.
    Capacity,
    /// Deleting or replacing it.
    Identity,
    /// Deleting or replacing it; and `destroy` keeps it while its driver says that it holds data.
    Data,
}

/// Rules for a kind's fields. A field with no rule is compared exactly and updated in place.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub(crate) fields: BTreeMap<&'static str, FieldRule>,
    pub(crate) claim: &'static [&'static str],
    pub(crate) serial: &'static [&'static str],
    pub(crate) successor: Option<(&'static str, usize)>,
    pub(crate) revised: Vec<(&'static str, &'static [&'static str])>,
    pub(crate) tagged: bool,
    pub(crate) accessory: bool,
    pub(crate) container: Option<&'static str>,
    pub(crate) shared: Option<&'static str>,
    pub(crate) self_sufficient: bool,
    pub(crate) looked_up: bool,
    pub(crate) leaves: Option<&'static str>,
    pub(crate) remnant: bool,
    pub(crate) permanent: bool,
    pub(crate) guard: Guard,
    pub(crate) duty: Option<&'static str>,
    pub(crate) typical: Typical,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Typical {
    pub create: Duration,
    pub update: Duration,
    pub delete: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FieldRule {
    pub mode: Mode,
    pub optional: bool,
    pub replaces: Option<fn(&Value, &Value) -> bool>,
    pub normalise: Option<fn(&Value) -> Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Mode {
    #[default]
    Managed,
    Keyed,
    EditsOnly,
    CreateOnly,
    Setting,
}

/// The field of a tagged kind that carries the ownership tags.
pub(crate) const TAGS: &str = "tags";

impl Rules {
    /// No rules.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(mut self, fields: &[&'static str], set: impl Fn(&mut FieldRule)) -> Self {
        fields.iter().for_each(|field| set(self.fields.entry(field).or_default()));
        self
    }

    pub(crate) fn field(&self, name: &str) -> FieldRule {
        self.fields.get(name).copied().unwrap_or_default()
    }

    /// It has a `tags` map. The engine adds the ownership tags to it and leaves other people's keys alone.
    pub fn tagged(self) -> Self {
        Self { tagged: true, ..self }.keyed(&[TAGS])
    }

    /// Maps in which only the keys that we set, now or at the last apply, are ours.
    pub fn keyed(self, fields: &[&'static str]) -> Self {
        self.with(fields, |rule| rule.mode = Mode::Keyed)
    }

    /// A change needs a new resource.
    pub fn replaces(self, fields: &[&'static str]) -> Self {
        self.with(fields, |rule| rule.replaces = Some(|_, _| true))
    }

    /// A change needs a new resource when `test(live, wanted)` holds. An unknown wanted value is passed as null.
    pub fn replaces_if(self, field: &'static str, test: fn(&Value, &Value) -> bool) -> Self {
        self.with(&[field], |rule| rule.replaces = Some(test))
    }

    /// Together these fields name the resource: no two can exist with the same values. Every kind without tags needs
    /// one. A change needs a new resource.
    pub fn claims(self, fields: &'static [&'static str]) -> Self {
        Self { claim: fields, ..self }.replaces(fields)
    }

    /// Sent at creation, remembered in state and never compared.
    pub fn create_only(self, fields: &[&'static str]) -> Self {
        self.with(fields, |rule| rule.mode = Mode::CreateOnly)
    }

    /// Steers the driver and is no property of the resource: state follows the config without a call.
    pub fn settings(self, fields: &[&'static str]) -> Self {
        self.with(fields, |rule| rule.mode = Mode::Setting)
    }

    /// Something else moves it, such as an autoscaler. Only an edit of the config is a change.
    pub fn edits_only(self, fields: &[&'static str]) -> Self {
        self.with(fields, |rule| rule.mode = Mode::EditsOnly)
    }

    /// Chosen by the cloud when `None`.
    pub fn optional(self, fields: &[&'static str]) -> Self {
        self.with(fields, |rule| rule.optional = true)
    }

    /// Lists whose order and repeats mean nothing.
    pub fn unordered(self, fields: &[&'static str]) -> Self {
        self.with(fields, |rule| rule.normalise = Some(as_set))
    }

    /// Both sides pass through `normalise` before they are compared.
    pub fn normalised(self, field: &'static str, normalise: fn(&Value) -> Value) -> Self {
        self.with(&[field], |rule| rule.normalise = Some(normalise))
    }

    /// `field` is a name of ours: it stays for the resource's life, and a replacement gets a suffix, within
    /// `max_length`, so that old and new can exist side by side.
    pub fn successors(self, field: &'static str, max_length: usize) -> Self {
        Self { successor: Some((field, max_length)), ..self }.create_only(&[field])
    }

    /// An update of one of `fields` gives `output` a new value.
    pub fn revises<K>(mut self, output: Output<K>, fields: &'static [&'static str]) -> Self {
        self.revised.push((output.name, fields));
        self
    }

    /// The service works on one resource of this kind at a time for each value of `fields`.
    pub fn serial_by(self, fields: &'static [&'static str]) -> Self {
        Self { serial: fields, ..self }
    }

    /// It belongs to what it depends on: when `destroy` keeps all of that, it keeps this too.
    pub fn accessory(self) -> Self {
        Self { accessory: true, ..self }
    }

    /// A deletion that keeps data leaves a `K` behind, with the id that [`Deletion`](crate::Deletion) gives and the
    /// same tags.
    pub fn leaves<K: Kind>(self) -> Self {
        Self { leaves: Some(K::NAME), ..self }
    }

    /// It is data that another kind [`leaves`](Self::leaves). Only a destroy that deletes data removes it.
    pub fn remnant(self) -> Self {
        Self { remnant: true, ..self }.tagged().guard(Guard::Data)
    }

    /// It stands for somebody else's resource, which is only read. Finding it is no change.
    pub fn looked_up(self) -> Self {
        Self { looked_up: true, ..self }
    }

    /// Whether [`Rules::looked_up`] was given.
    pub fn is_looked_up(&self) -> bool {
        self.looked_up
    }

    /// It can exist without what it depends on: when `destroy` keeps it, that goes all the same.
    pub fn self_sufficient(self) -> Self {
        Self { self_sufficient: true, ..self }
    }

    /// It lives inside the `K` that it depends on, and vanishes with it. A `destroy` that deletes that neither reads nor
    /// deletes this.
    pub fn inside<K: Kind>(self) -> Self {
        Self { container: Some(K::NAME), ..self }
    }

    /// For a kind without tags: others put the like in what `field` refers to, so being there does not make one ours.
    pub fn among_others_in(self, field: &'static str) -> Self {
        Self { shared: Some(field), ..self }
    }

    /// Others come to rely on it. It is made if it is missing, and then treated as if it had been found: never changed
    /// or deleted.
    pub fn permanent(self) -> Self {
        Self { permanent: true, ..self }
    }

    /// What needs consent.
    pub fn guard(self, guard: Guard) -> Self {
        Self { guard, duty: self.duty.or((guard == Guard::Capacity).then_some("capacity")), ..self }
    }

    /// Resources of every kind with this duty take over from each other: one goes only after the others have been made
    /// or changed, so that a failure leaves no gap. [`Guard::Capacity`] is such a duty.
    pub fn duty(self, duty: &'static str) -> Self {
        Self { duty: Some(duty), ..self }
    }

    /// Usual seconds to create, update and delete it. They give estimates, the order of work and the rate of polling.
    pub fn takes(self, create: u64, update: u64, delete: u64) -> Self {
        let [create, update, delete] = [create, update, delete].map(Duration::from_secs);
        Self { typical: Typical { create, update, delete }, ..self }
    }

    /// Whether a change of `field` is always made in place.
    pub fn updates_in_place(&self, field: &str) -> bool {
        !self.remnant && self.field(field).replaces.is_none() && self.compares(field)
    }

    /// Whether `field` is held against what is read back.
    pub fn compares(&self, field: &str) -> bool {
        !matches!(self.field(field).mode, Mode::CreateOnly | Mode::Setting)
    }

    /// Every field that a rule names.
    pub fn named_fields(&self) -> impl Iterator<Item = &'static str> {
        let revising = self.revised.iter().flat_map(|(_, fields)| *fields);
        self.fields.keys().chain(self.serial).chain(&self.shared).chain(revising).copied()
    }
}

fn as_set(value: &Value) -> Value {
    let Value::Array(items) = value else { return value.clone() };
    let sorted: BTreeMap<String, &Value> = items.iter().map(|item| (item.to_string(), item)).collect();
    sorted.into_values().cloned().collect()
}
