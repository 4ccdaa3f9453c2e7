//! `grants`.

use std::collections::{BTreeSet, HashSet};

use serde_json::json;

use super::{Check, each, on};
use crate::format::made_of;
use crate::path::Path;
use crate::problem::{nearest, quote};
use crate::{Access, Config, Grant, Store};

/// What the grants of a file can name.
struct Known<'a> {
    sections: Vec<(Store, &'static str, BTreeSet<&'a str>)>,
    without_iam_logins: HashSet<&'a str>,
}

pub fn check(check: &mut Check) {
    let (config, known) = (check.config, Known::of(check.config));
    let (at, iam) = (Path::new("iam"), &config.iam);
    let of_addons = each(&Path::new("addons"), &config.addons)
        .flat_map(|(at, addon)| each(&at.key("podIdentityAssociations"), &addon.pod_identity_associations));
    let pods = each(&at.key("podIdentityAssociations"), &iam.pod_identity_associations).chain(of_addons);
    let holders = (pods.map(|(at, pod)| (at, &pod.grants)))
        .chain(each(&at.key("serviceAccounts"), &iam.service_accounts).map(|(at, account)| (at, &account.grants)))
        .chain(each(&at.key("users"), &iam.users).map(|(at, user)| (at, &user.grants)))
        .chain(each(&at.key("roles"), &iam.roles).map(|(at, role)| (at, &role.grants)));
    for (at, one) in holders.flat_map(|(at, grants)| each(&at.key("grants"), grants)) {
        grant(check, &at, one, &known);
    }
}

impl<'a> Known<'a> {
    fn of(config: &'a Config) -> Self {
        let sections = vec![
            (Store::Bucket, "buckets", config.buckets.iter().map(|item| &*item.name).collect()),
            (Store::Queue, "queues", config.queues.iter().map(|item| &*item.name).collect()),
            (Store::Secret, "secrets", config.secrets.iter().map(|item| &*item.name).collect()),
            (Store::Registry, "registries", config.registries.iter().map(|item| &*item.name).collect()),
            (Store::Zone, "dnsZones", config.dns_zones.iter().map(|item| &*item.name).collect()),
            (Store::Key, "keys", config.keys.iter().map(|item| &*item.name).collect()),
            (Store::Database, "databases", config.databases.iter().map(|item| &*item.name).collect()),
            (Store::FileSystem, "fileSystems", config.file_systems.iter().map(|item| &*item.name).collect()),
        ];
        let plain = config.databases.iter().filter(|database| !on(database.iam_authentication));
        Self { sections, without_iam_logins: plain.map(|database| &*database.name).collect() }
    }
}

fn levels(store: Store) -> &'static [Access] {
    match store {
        Store::Bucket | Store::Secret | Store::SecretPrefix | Store::Zone => &[Access::Read, Access::Write],
        Store::Queue => &[Access::Send, Access::Consume],
        Store::Registry => &[Access::Pull, Access::Push],
        Store::Key => &[Access::Encrypt, Access::Decrypt, Access::Use],
        Store::Database => &[Access::Connect, Access::Admin],
        Store::FileSystem => &[Access::Read, Access::Write, Access::Admin],
    }
}

fn grant(check: &mut Check, at: &Path, grant: &Grant, known: &Known) {
    check.exactly_one(at, &grant.stores().map(|(field, _, name)| (field, name.is_some())));
    let Some((field, store, Some(name))) = grant.stores().into_iter().find(|(.., name)| name.is_some()) else { return };
    if let Some((_, section, names)) = known.sections.iter().find(|(of, ..)| *of == store)
        && !names.contains(name)
        && !check.is_broken(&Path::new(section))
    {
        let hint = match nearest(name, names.iter().copied().filter(|_| !check.problems.is_full())) {
            Some(meant) => format!("did you mean {}?", quote(meant)),
            None => format!("add it to `{section}`, or give the file that declares it with -f"),
        };
        check.fail(&at.key(field), format!("`{section}` has no {}", quote(name)), hint);
    }
    if !levels(store).contains(&grant.access) {
        let shown = |level: &Access| json!(level).to_string().replace('"', "`");
        let hint = format!("use {}", levels(store).iter().map(shown).collect::<Vec<_>>().join(" or "));
        check.fail(&at.key("access"), format!("a grant on a `{field}` cannot be {}", shown(&grant.access)), hint);
    }

    // These texts go into ARNs, where a wildcard or a variable would widen the grant.
    let mut plain = |field: &str, text: Option<&str>, is_valid: fn(&str) -> bool, hint: &str| {
        if let Some(text) = text.filter(|text| !is_valid(text)) {
            check.fail(&at.key(field), format!("{} is not a valid `{field}`", quote(text)), hint);
        }
    };
    let hint = "write the start of the names alone, in up to 512 letters, digits and `/_+=.@-`";
    plain("secretPrefix", grant.secret_prefix.as_deref(), is_secret_name, hint);
    let hint = "write the start of the keys alone, in up to 1024 bytes and without `*`, `?` or `$`";
    plain("prefix", grant.prefix.as_deref(), |text| text.len() <= 1024 && !text.contains(['*', '?', '$']), hint);
    let hint = "use up to 63 letters, digits and `_.@-`";
    plain("user", grant.user.as_deref(), |text| text.len() <= 63 && made_of(text, "_.@-"), hint);

    check.forbid(at, &[("prefix", grant.prefix.is_some() && store != Store::Bucket)], "without `bucket`");
    let user = [("user", grant.user.is_some())];
    if store == Store::Database && grant.access == Access::Connect {
        check.at_least_one(at, &user);
        if known.without_iam_logins.contains(name) {
            let message = format!("the database {} does not accept IAM logins", quote(name));
            check.fail(&at.key("access"), message, "give it `iamAuthentication: true`");
        }
    } else if !check.is_broken(&at.key("access")) {
        check.forbid(at, &user, "without `access: connect`");
    }
}

pub fn is_secret_name(text: &str) -> bool {
    text.len() <= 512 && made_of(text, "/_+=.@-")
}
