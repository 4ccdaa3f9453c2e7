//! Databases, caches, file systems and secrets.

use ipnet::IpNet;

use super::data::aws_name;
use super::{Check, each, on};
use crate::path::Path;
use crate::problem::quote;
use crate::{Cache, Database, DatabaseEngine, FileSystem, Secret, StoreNetwork};

const INFREQUENT_ACCESS_DAYS: [u32; 9] = [1, 7, 14, 30, 60, 90, 180, 270, 365];
const MAX_SECRET_DESCRIPTION: usize = 2048;

pub fn check(check: &mut Check) {
    let config = check.config;
    section(check, "databases", &config.databases, |one| (&one.name, &one.aws_name), database);
    section(check, "caches", &config.caches, |one| (&one.name, &one.aws_name), cache);
    section(check, "fileSystems", &config.file_systems, |one| (&one.name, &one.aws_name), file_system);
    section(check, "secrets", &config.secrets, |one| (&one.name, &one.aws_name), secret);

    let databases = each(&Path::new("databases"), &config.databases).map(|(at, one)| (at, &one.network));
    let caches = each(&Path::new("caches"), &config.caches).map(|(at, one)| (at, &one.network));
    let file_systems = each(&Path::new("fileSystems"), &config.file_systems).map(|(at, one)| (at, &one.network));
    let mut taken = Vec::new();
    for (at, one) in databases.chain(caches).chain(file_systems) {
        network(check, &at.key("network"), one, &mut taken);
    }
}

pub fn section<T>(
    check: &mut Check,
    name: &str,
    items: &[T],
    names: fn(&T) -> (&String, &Option<String>),
    rules: fn(&mut Check, &Path, &T),
) {
    let items = || each(&Path::new(name), items);
    check.unique("name", items().map(|(at, item)| (at.key("name"), names(item).0)));
    check.unique("AWS name", items().filter_map(|(at, item)| Some((at.key("awsName"), names(item).1.as_ref()?))));
    items().for_each(|(at, item)| rules(check, &at, item));
}

fn database(check: &mut Check, at: &Path, database: &Database) {
    identifier(check, at, &database.aws_name, 63);
    size(check, &at.key("instanceClass"), &database.instance_class, "db.t4g.medium");
    check.tags(at, &database.tags);
    let longest_user = if database.engine == DatabaseEngine::Postgres { 63 } else { 16 };
    for (field, name, longest) in [("database", &database.database, 63), ("username", &database.username, longest_user)]
    {
        if let Some(name) = name.as_ref().filter(|name| !is_word(name, '_', longest)) {
            let hint = format!("use up to {longest} letters, digits and `_`, starting with a letter");
            check.fail(&at.key(field), format!("RDS does not accept the name {}", quote(name)), hint);
        }
    }
    let least = (database.storage_gib.unwrap_or(Database::DEFAULT_STORAGE_GIB) * 11).div_ceil(10);
    if database.max_storage_gib.is_some_and(|most| most < least) {
        let message = "`maxStorageGiB` must be at least 10% more than `storageGiB`";
        check.fail(&at.key("maxStorageGiB"), message, format!("write {least} or more"));
    }
    let parameter = database.engine.tls_parameter();
    if database.parameters.contains_key(parameter) {
        check.fail(&at.key("parameters").key(parameter), format!("`tls` sets `{parameter}`"), "use `tls` instead");
    }
}

fn cache(check: &mut Check, at: &Path, cache: &Cache) {
    identifier(check, at, &cache.aws_name, 40);
    size(check, &at.key("nodeType"), &cache.node_type, "cache.t4g.small");
    check.tags(at, &cache.tags);
    check.forbid(at, &[("auth", on(cache.auth) && cache.tls == Some(false))], "with `tls: false`");
}

fn file_system(check: &mut Check, at: &Path, file_system: &FileSystem) {
    check.tags(at, &file_system.tags);
    if let Some(days) = file_system.infrequent_access_after_days.filter(|days| !INFREQUENT_ACCESS_DAYS.contains(days)) {
        let hint = format!("use one of {INFREQUENT_ACCESS_DAYS:?}");
        check.fail(&at.key("infrequentAccessAfterDays"), format!("EFS does not offer {days} days"), hint);
    }
}

fn secret(check: &mut Check, at: &Path, secret: &Secret) {
    check.tags(at, &secret.tags);
    check.at_most_one(at, &[("generate", secret.generate.is_some()), ("fromEnv", secret.from_env.is_some())]);
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "/_+=.@-".contains(c);
    let is_valid = |name: &str| name.len() <= 512 && name.chars().all(is_allowed);
    aws_name(check, at, &secret.aws_name, is_valid, "use up to 512 letters, digits and `/_+=.@-`");
    if secret.description.as_ref().is_some_and(|text| text.chars().count() > MAX_SECRET_DESCRIPTION) {
        let message = format!("this is longer than {MAX_SECRET_DESCRIPTION} characters");
        check.fail(&at.key("description"), message, "shorten it");
    }
    // The text is not repeated: it may be the value itself, given by mistake.
    if secret.from_env.as_ref().is_some_and(|name| !is_word(name.trim_start_matches('_'), '_', 255)) {
        let hint = "write the variable's name alone, like `fromEnv: API_TOKEN`";
        check.fail(&at.key("fromEnv"), "this is not the name of an environment variable", hint);
    }
}

fn network(check: &mut Check, at: &Path, network: &StoreNetwork, taken: &mut Vec<(Path, IpNet)>) {
    check.at_most_one(at, &[("subnetIDs", !network.subnet_ids.is_empty()), ("subnets", !network.subnets.is_empty())]);
    check.unique("subnet", each(&at.key("subnetIDs"), &network.subnet_ids));
    check.unique("group", each(&at.key("allowSecurityGroupIDs"), &network.allow_security_group_ids));
    check.unique("range", each(&at.key("allowCIDRs"), &network.allow_cidrs).map(|(at, cidr)| (at, cidr.to_string())));
    let subnets = || each(&at.key("subnets"), &network.subnets);
    check.unique("zone", subnets().map(|(at, subnet)| (at.key("az"), &subnet.az)));
    for (at, subnet) in subnets() {
        check.zone_in_region(&at.key("az"), &subnet.az);
        let (at, cidr) = (at.key("cidr"), subnet.cidr);
        if !(16..=28).contains(&cidr.prefix_len()) {
            check.fail(&at, format!("AWS does not accept {cidr} as a subnet"), "use a size from /16 to /28");
        } else if let Some((other, _)) = taken.iter().find(|(_, other)| other.contains(&cidr) || cidr.contains(other)) {
            check.fail(&at, format!("{cidr} overlaps `{other}`"), "choose a free range");
        } else {
            taken.push((at, cidr));
        }
    }
}

/// Letters, digits and `joiner`, starting with a letter.
fn is_word(text: &str, joiner: char, longest: usize) -> bool {
    text.len() <= longest
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == joiner)
}

/// The rule that RDS and ElastiCache share.
fn identifier(check: &mut Check, at: &Path, name: &Option<String>, longest: usize) {
    let is_valid = |name: &str| {
        is_word(name, '-', longest) && name == name.to_lowercase() && !name.contains("--") && !name.ends_with('-')
    };
    let hint = format!("use up to {longest} of a-z and 0-9, starting with a letter, with single `-` between them");
    aws_name(check, at, name, is_valid, &hint);
}

fn size(check: &mut Check, at: &Path, size: &str, example: &str) {
    if !size.is_empty() && size.split('.').next() != example.split('.').next() {
        check.fail(at, format!("{} is not a size of this service", quote(size)), format!("write it like `{example}`"));
    }
}
