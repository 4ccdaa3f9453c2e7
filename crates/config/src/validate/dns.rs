//! DNS zones and their records.

use std::collections::HashMap;
use std::net::{Ipv4Addr, Ipv6Addr};

use super::{Check, each, on};
use crate::format::is_domain;
use crate::path::Path;
use crate::problem::quote;
use crate::reference::has_brackets;
use crate::{DnsRecord, DnsRecordType, DnsZone};

/// Route 53 allows 4,000 characters in a value, quotes and escapes included.
const MAX_VALUE: usize = 3900;

pub fn check(check: &mut Check) {
    let config = check.config;
    let zones = || each(&Path::new("dnsZones"), &config.dns_zones);
    check.unique("name", zones().map(|(at, zone)| (at.key("name"), &zone.name)));
    let by_name: HashMap<_, _> = config.dns_zones.iter().map(|zone| (&zone.name, zone)).collect();
    let mut records = Vec::new();
    for (at, zone) in zones() {
        match on(zone.existing) {
            true => {
                check.forbid(&at, &[("tags", !zone.tags.is_empty())], "on an existing zone, which is left as it is")
            }
            false => check.forbid(&at, &[("id", zone.id.is_some())], "without `existing: true`"),
        }
        check.tags(&at, &zone.tags);
        if let Some(name) = &zone.parent {
            parent(check, &at.key("parent"), zone, by_name.get(name).copied());
            records.push((at.key("parent"), label(name, &zone.domain, DnsRecordType::Ns)));
        }
        let mut first_types = HashMap::new();
        for (at, written) in each(&at.key("records"), &zone.records) {
            let (name, own_type) = (zone.full_name(written), written.record_type);
            record(check, &at, zone, written);
            records.push((at.key("name"), label(&zone.name, &name, own_type)));
            let first = *first_types.entry(name.clone()).or_insert(own_type);
            if first != own_type && [first, own_type].contains(&DnsRecordType::Cname) {
                let message = format!("{} has a CNAME record, and so can have no other", quote(&name));
                check.fail(&at.key("type"), message, "keep one of them");
            }
        }
    }
    check.unique("record", records);
    let sort = |zone: &DnsZone| if on(zone.private) { "private" } else { "public" };
    let made = zones().filter(|(_, zone)| zone.id.is_none() && !zone.domain.is_empty());
    check.unique("zone", made.map(|(at, zone)| (at.key("domain"), format!("{} ({})", zone.domain, sort(zone)))));
}

fn label(zone: &str, name: &str, record_type: DnsRecordType) -> String {
    format!("{name} {} in {zone}", format!("{record_type:?}").to_uppercase())
}

fn parent(check: &mut Check, at: &Path, zone: &DnsZone, parent: Option<&DnsZone>) {
    let Some(parent) = parent else {
        let hint = "declare it there; `existing: true` looks up a zone that is not this stack's";
        return check.fail(at, "`dnsZones` has no zone of this name", hint);
    };
    if on(zone.private) || on(parent.private) {
        check.fail(at, "only public zones are delegated", "remove `parent`: a VPC finds its private zones by itself");
    } else if zone.domain == parent.domain || !parent.contains(&zone.domain) {
        let message = format!("{} is not below {}", quote(&zone.domain), quote(&parent.domain));
        check.fail(at, message, "name the zone of a shorter domain");
    }
}

fn record(check: &mut Check, at: &Path, zone: &DnsZone, record: &DnsRecord) {
    let name = zone.full_name(record);
    let has_names = !record.name.is_empty() && !check.is_broken(&at.key("name")) && is_domain(&zone.domain);
    if has_names && (!is_domain(name.strip_prefix("*.").unwrap_or(&name)) || !zone.contains(&name)) {
        let message = format!("{} is not a name in {}", quote(&record.name), quote(&zone.domain));
        check.fail(&at.key("name"), message, "write it like `www`, `*.apps` or `@`, in ASCII");
    } else if name == zone.domain && matches!(record.record_type, DnsRecordType::Cname | DnsRecordType::Ns) {
        let message = "the domain itself cannot be given a CNAME or an NS record";
        check.fail(&at.key("type"), message, "use an A record with an `alias`, or a name below the domain");
    }
    check.exactly_one(at, &[("values", !record.values.is_empty()), ("alias", record.alias.is_some())]);
    check.at_most_one(at, &[("alias", record.alias.is_some()), ("ttl", record.ttl.is_some())]);
    if record.record_type == DnsRecordType::Cname && record.values.len() > 1 {
        check.fail(&at.key("values"), "a CNAME record has one value", "keep one");
    }
    let values = || each(&at.key("values"), &record.values);
    check.unique("value", values());
    for (at, value) in values().filter(|(_, value)| !has_brackets(value)) {
        if value.len() > MAX_VALUE {
            check.fail(&at, "the value is too long", format!("shorten it to {MAX_VALUE} bytes or fewer"));
        } else if let Some(example) = misfit(record.record_type, value) {
            check.fail(&at, format!("{} does not fit this type", quote(value)), format!("write it like `{example}`"));
        }
    }
}

/// An example of the type's values, if `value` is not one.
fn misfit(record_type: DnsRecordType, value: &str) -> Option<&'static str> {
    let after_numbers = |count: usize| {
        let mut words = value.splitn(count + 1, ' ');
        let are_numbers = words.by_ref().take(count).all(|word| word.parse::<u16>().is_ok());
        words.next().filter(|_| are_numbers)
    };
    let is_host = |host: &str| host == "." || is_domain(host.strip_suffix('.').unwrap_or(host));
    let (fits, example) = match record_type {
        DnsRecordType::A => (value.parse::<Ipv4Addr>().is_ok(), "192.0.2.1"),
        DnsRecordType::Aaaa => (value.parse::<Ipv6Addr>().is_ok(), "2001:db8::1"),
        DnsRecordType::Caa => (after_numbers(1).is_some_and(|rest| rest.ends_with('"')), "0 issue \"amazon.com\""),
        DnsRecordType::Cname | DnsRecordType::Ns | DnsRecordType::Ptr => (is_host(value), "host.example.com"),
        DnsRecordType::Ds => (after_numbers(3).is_some(), "12345 13 2 DIGEST"),
        DnsRecordType::Mx => (after_numbers(1).is_some_and(is_host), "10 mail.example.com"),
        DnsRecordType::Srv => (after_numbers(3).is_some_and(is_host), "1 10 5269 host.example.com"),
        DnsRecordType::Txt => (true, ""),
    };
    (!fits).then_some(example)
}
