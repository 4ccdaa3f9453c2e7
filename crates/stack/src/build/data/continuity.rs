//! What a store takes over from the one that is there, or from the snapshot that it is restored from.

use eksctl_engine::{Address, Handle, Input, Kind, Remnant};

use super::{key_arn, slug};
use crate::build::{Built, Context};
use crate::kinds::kms::Key;
use crate::queries::stores::Offer;

/// A name in the form that RDS and ElastiCache demand.
pub fn identifier(cx: &Context, part: &str, max_length: usize) -> String {
    let name = slug(&cx.derived_name(part, max_length - 1));
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("x{name}") }
}

/// The snapshot that the last destroy left at `address`, unless a store was removed from there with consent since.
pub fn final_snapshot<K: Kind>(cx: &Context, address: &Address, taken: fn(&K) -> Option<f64>) -> Option<(String, K)> {
    let time = |remnant: &Remnant<K>| taken(&remnant.spec).unwrap_or(f64::INFINITY);
    let newest = cx.snapshot.remnants::<K>(address).into_iter().max_by(|a, b| time(a).total_cmp(&time(b)));
    newest.filter(|remnant| remnant.of_destroy).map(|remnant| (remnant.id, remnant.spec))
}

/// Refuses a `field` that differs from what the snapshot `id` fixes.
pub fn must_match(cx: &mut Context, address: &Address, id: &str, field: &str, wanted: &str, fixed: &str) -> Built {
    if wanted == fixed {
        return Ok(());
    }
    let message = format!("this would be restored from the snapshot {id}, whose {field} is {fixed}");
    let hint = format!("write {fixed} and apply that first; to start empty, delete the snapshot or use another `name`");
    Err(cx.reject(address.child(field).as_str(), message, hint))
}

/// The key of a store that cannot change its key. `current` is the one that its data is encrypted with.
pub fn key(cx: &mut Context, address: &Address, given: Option<&str>, current: Option<&str>) -> Built<Option<Input>> {
    match (given, current.and_then(|arn| own_key(cx, arn))) {
        // Otherwise nothing would show that the key is still needed, and it could be deleted.
        (None, Some(key)) => {
            let message = format!("its data is encrypted with {}, and that cannot be undone", key.address());
            Err(cx.reject(address.child("key").as_str(), message, "name that key in `key` again"))
        }
        _ => Ok(given.map(|given| key_arn(cx, given))),
    }
}

/// A restored store has the key of its snapshot.
pub fn must_keep_key(
    cx: &mut Context,
    address: &Address,
    id: &str,
    wanted: Option<&Input>,
    fixed: Option<&str>,
) -> Built {
    let Some(wanted) = wanted else { return Ok(()) };
    let fixed = fixed.unwrap_or("one that AWS owns");
    match own_key(cx, fixed) {
        Some(key) if key.get(Key::ARN) == *wanted => Ok(()),
        _ => must_match(cx, address, id, "key", wanted.known().unwrap_or_default(), fixed),
    }
}

fn own_key(cx: &Context, arn: &str) -> Option<Handle<Key>> {
    let mut keys = cx.snapshot.all::<Key>().into_keys();
    keys.find(|address| cx.snapshot.output(address, Key::ARN).as_deref() == Some(arn)).map(Handle::at)
}

/// Whether `version` is `wish`, or one of its minor versions.
pub fn fits(version: &str, wish: &str) -> bool {
    version.strip_prefix(wish).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// A version in a form that sorts.
pub fn numbers(version: &str) -> Vec<u32> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}

/// The default if it fits `wish`, or else the newest that does. `offered` continues "is not among the versions".
pub fn choose(cx: &mut Context, address: &Address, wish: Option<&str>, offer: Offer, offered: &str) -> Built<String> {
    let Offer { mut versions, default } = offer;
    versions.sort_by_key(|version| std::cmp::Reverse(numbers(version)));
    let mut candidates = default.iter().chain(&versions);
    if let Some(version) = candidates.find(|version| wish.is_none_or(|wish| fits(version, wish))) {
        return Ok(version.clone());
    }
    let message = format!("{} is not among the versions {offered}", wish.unwrap_or("a default"));
    let hint = match versions.is_empty() {
        true => "there are none".to_owned(),
        false => format!("the newest are {}", versions[..versions.len().min(12)].join(", ")),
    };
    Err(cx.reject(address.child("version").as_str(), message, hint))
}

/// Says where the data of a new store comes from, or that `restoreFrom` comes too late.
pub fn remark(cx: &mut Context, address: &Address, exists: bool, given: Option<&String>, source: Option<&String>) {
    match (exists, given, source) {
        (false, _, Some(id)) => cx.graph.notice(address, format!("it will be restored from the snapshot {id}")),
        (true, Some(_), _) if given != source => cx.graph.notice(address, "restoreFrom counts only when it is created"),
        _ => {}
    }
}
