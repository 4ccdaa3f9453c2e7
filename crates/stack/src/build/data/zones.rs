//! `dnsZones`.

use eksctl_config::{DnsRecord, DnsZone};
use eksctl_engine::{Address, Handle, Input};
use serde_json::json;

use crate::build::context::text_of;
use crate::build::network::Network;
use crate::build::{Built, Context};
use crate::kinds::route53::{ExistingZone, Record, Zone};
use crate::queries::dns::ZonesOfDomain;

const TTL: u32 = 300;
/// Route 53's own, for the NS record inside the zone.
const DELEGATION_TTL: u32 = 172_800;

pub fn build(cx: &mut Context, network: &Network) -> Built {
    let zones = &cx.config.dns_zones;
    let ids = cx.each(zones, |cx, zone| match zone.existing {
        Some(true) => existing(cx, zone),
        _ => own(cx, network, zone),
    })?;
    for (zone, id) in zones.iter().zip(&ids) {
        zone.records.iter().for_each(|written| record(cx, zone, id, written));
        children(cx, zone).for_each(|child| delegation(cx, id, child));
    }
    Ok(())
}

fn address(zone: &DnsZone) -> Address {
    Address::from("dnsZones").child(&zone.name)
}

fn children<'a>(cx: &Context<'a>, zone: &'a DnsZone) -> impl Iterator<Item = &'a DnsZone> + use<'a> {
    cx.config.dns_zones.iter().filter(|other| other.parent.as_ref() == Some(&zone.name))
}

fn own(cx: &mut Context, network: &Network, zone: &DnsZone) -> Built<Input> {
    let private = zone.private == Some(true);
    let vpcs = Input::object(private.then(|| (network.vpc_id.clone(), Input::from(&cx.account.region))));
    let written =
        zone.records.iter().map(|record| Record::label(&zone.full_name(record), &text_of(record.record_type)));
    let own_records = written.chain(children(cx, zone).map(|child| Record::label(&child.domain, "NS"))).collect();
    let spec = Zone { domain: zone.domain.clone(), private, vpcs: json!(vpcs), own_records, tags: cx.tags(&zone.tags) };
    Ok(cx.graph.add(address(zone), spec).id())
}

/// Its id is given as text: a record is not ours for lying in a zone that is not.
fn existing(cx: &mut Context, zone: &DnsZone) -> Built<Input> {
    let (address, private) = (address(zone), zone.private == Some(true));
    if cx.snapshot.live::<Zone>(&address).is_some() {
        let hint = format!("to let go of it and keep it, run `state rm {address}` first");
        return Err(cx.reject(address.child("existing").as_str(), "this zone was made by this stack", hint));
    }
    let fits = |found: &ExistingZone| {
        found.domain == zone.domain && found.private == private && zone.id.as_ref().is_none_or(|id| *id == found.id)
    };
    let mut found: Vec<_> = cx.snapshot.live(&address).into_iter().filter(fits).collect();
    if found.is_empty() {
        found = cx.ask(ZonesOfDomain(zone.domain.clone()))?.into_iter().filter(fits).collect();
    }
    let sort = if private { "private" } else { "public" };
    let (message, hint) = match &found[..] {
        [only] => {
            cx.graph.add(address, only.clone());
            return Ok(Input::from(&only.id));
        }
        [] => (
            format!("the account has no such {sort} zone for {}", zone.domain),
            "check `domain`, `private` and `id`, or remove `existing` to have one made".to_owned(),
        ),
        several => {
            let ids: Vec<_> = several.iter().map(|zone| zone.id.as_str()).collect();
            (
                format!("the account has {} {sort} zones for {}", ids.len(), zone.domain),
                format!("set `id` to one of {}", ids.join(", ")),
            )
        }
    };
    Err(cx.reject(address.child("domain").as_str(), message, hint))
}

fn record(cx: &mut Context, zone: &DnsZone, zone_id: &Input, record: &DnsRecord) {
    let spec = Record {
        zone_id: zone_id.clone(),
        name: zone.full_name(record),
        record_type: text_of(record.record_type),
        ttl: record.alias.is_none().then(|| record.ttl.unwrap_or(TTL)),
        values: record.values.iter().map(|value| cx.text(value)).collect(),
        alias_target: record.alias.as_ref().map(|alias| cx.text(&alias.target)),
        alias_zone_id: record.alias.as_ref().map(|alias| cx.text(&alias.zone_id)),
    };
    cx.graph.add(address(zone).child("records").child(format!("{}/{}", spec.name, spec.record_type)), spec);
}

fn delegation(cx: &mut Context, parent_id: &Input, child: &DnsZone) {
    let zone = Handle::<Zone>::at(address(child));
    let spec = Record {
        zone_id: parent_id.clone(),
        name: child.domain.clone(),
        record_type: "NS".to_owned(),
        ttl: Some(DELEGATION_TTL),
        values: Zone::EACH_NAME_SERVER.map(|server| zone.get(server)).into(),
        ..Record::default()
    };
    cx.graph.add(zone.address().child("delegation"), spec);
}
