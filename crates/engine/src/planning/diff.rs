//! The one comparison of config, last applied and live.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{After, FieldChange};
use crate::kind::{FieldRule, Mode};
use crate::{Fields, Rules};

/// The three values of one field.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a> {
    pub rule: FieldRule,
    pub want: &'a Value,
    pub applied: &'a Value,
    pub live: &'a Value,
}

/// The three specs of one resource.
#[derive(Clone, Copy)]
pub(crate) struct Diff<'a> {
    pub rules: &'a Rules,
    pub want: &'a Fields,
    pub applied: &'a Fields,
    pub live: &'a Fields,
}

impl<'a> Diff<'a> {
    pub fn fields(self) -> impl Iterator<Item = (&'a String, Sides<'a>)> {
        let of = |spec: &'a Fields, name| spec.get(name).unwrap_or(&Value::Null);
        self.want.iter().map(move |(name, want)| {
            (
                name,
                Sides {
                    rule: self.rules.field(name),
                    want,
                    applied: of(self.applied, name),
                    live: of(self.live, name),
                },
            )
        })
    }

    pub fn changed(self) -> BTreeSet<String> {
        self.fields().filter(|(_, sides)| sides.differs()).map(|(name, _)| name.clone()).collect()
    }

    /// The wanted spec as a driver gets it: what is not ours to change has its live value.
    pub fn wanted(self) -> Fields {
        let value = |sides: Sides| match sides.rule.mode {
            Mode::CreateOnly => sides.applied.clone(),
            Mode::EditsOnly if !sides.differs() => sides.live.clone(),
            _ if sides.rule.optional && sides.want.is_null() => sides.live.clone(),
            _ => sides.want.clone(),
        };
        self.fields().map(|(name, sides)| (name.clone(), value(sides))).collect()
    }

    /// The live spec as a driver gets it: keyed maps hold only our keys.
    pub fn ours(self) -> Fields {
        let value = |sides: Sides| match sides.rule.mode {
            Mode::Keyed => sides.keys().filter_map(|key| Some((key.clone(), sides.live.get(key)?.clone()))).collect(),
            Mode::CreateOnly | Mode::Setting => sides.applied.clone(),
            Mode::Managed | Mode::EditsOnly => sides.live.clone(),
        };
        self.fields().map(|(name, sides)| (name.clone(), value(sides))).collect()
    }
}

/// What state holds once `want` has been applied over `applied`.
pub(crate) fn settled(rules: &Rules, mut want: Fields, applied: &Fields) -> Fields {
    for (name, value) in applied.iter().filter(|(name, _)| rules.field(name).mode == Mode::CreateOnly) {
        want.insert(name.clone(), value.clone());
    }
    want
}

/// What state holds meanwhile: every key that the update may set is already known to be ours.
pub(crate) fn underway(rules: &Rules, want: &Fields, applied: &Fields) -> Fields {
    let mut spec = applied.clone();
    for (name, wanted) in want {
        match (rules.field(name).mode, spec.get_mut(name), wanted) {
            (Mode::Keyed, Some(Value::Object(ours)), Value::Object(wanted)) => {
                wanted.iter().for_each(|(key, value)| _ = ours.entry(key).or_insert_with(|| value.clone()));
            }
            (Mode::Setting, Some(setting), _) => *setting = wanted.clone(),
            _ => {}
        }
    }
    spec
}

/// The values that name a resource, in a form that can be compared.
pub(crate) fn claim(rules: &Rules, spec: &Fields) -> Vec<String> {
    let value = |name: &&str| normal(rules.field(name), spec.get(*name).unwrap_or(&Value::Null)).to_string();
    rules.claim.iter().map(value).collect()
}

fn normal(rule: FieldRule, value: &Value) -> Value {
    rule.normalise.map_or_else(|| value.clone(), |normalise| normalise(value))
}

impl<'a> Sides<'a> {
    pub fn same(self, a: &Value, b: &Value) -> bool {
        a == b || self.rule.normalise.is_some_and(|normalise| normalise(a) == normalise(b))
    }

    pub fn is_compared(self) -> bool {
        !matches!(self.rule.mode, Mode::CreateOnly | Mode::Setting)
    }

    pub fn differs(self) -> bool {
        match self.rule.mode {
            Mode::CreateOnly | Mode::Setting => false,
            Mode::Keyed => self.keys().any(|key| self.want.get(key) != self.live.get(key)),
            Mode::EditsOnly if self.want.is_null() || self.same(self.want, self.applied) => false,
            _ if self.rule.optional && self.want.is_null() => false,
            Mode::Managed | Mode::EditsOnly => !self.same(self.want, self.live),
        }
    }

    pub fn replaces(self) -> bool {
        self.rule.replaces.is_some_and(|test| test(self.live, self.want))
    }

    fn keys(self) -> impl Iterator<Item = &'a String> {
        let keys = [self.want, self.applied].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
        keys.collect::<BTreeSet<_>>().into_iter()
    }

    /// The difference as a plan shows it: one entry, or one for each key of a keyed map.
    pub fn describe(self, name: &str) -> Vec<FieldChange> {
        let entry = |name: String, sides: Sides| FieldChange {
            name,
            before: sides.live.clone(),
            after: After::Value(sides.want.clone()),
            drift: match sides.rule.mode {
                Mode::EditsOnly => false,
                _ if sides.rule.optional && sides.applied.is_null() => false,
                _ => !sides.same(sides.applied, sides.live),
            },
            forces_replacement: self.replaces(),
        };
        if self.rule.mode != Mode::Keyed {
            return vec![entry(name.to_owned(), self)];
        }
        let at = |key: &String| {
            let of = |map: &'a Value| map.get(key).unwrap_or(&Value::Null);
            Sides { rule: FieldRule::default(), want: of(self.want), applied: of(self.applied), live: of(self.live) }
        };
        self.keys().filter(|key| at(key).differs()).map(|key| entry(format!("{name}.{key}"), at(key))).collect()
    }
}
