//! Which subnets a new VPC has, and their ranges. One that exists keeps its own, whatever is added around it.

use std::collections::BTreeSet;

use eksctl_engine::Address;
use ipnet::{Ipv4Net, Ipv6Net};

use super::{VPC, subnet_address, zones};
use crate::build::{Built, Context};
use crate::kinds::network::{Subnet, Vpc};

pub struct Slot {
    pub key: String,
    pub private: bool,
    pub zone: String,
    pub cidr: Ipv4Net,
    /// Its place in eksctl's order: the public subnets, then the private ones.
    pub position: usize,
}

impl Slot {
    pub fn address(&self) -> Address {
        subnet_address(&self.key, self.private)
    }
}

/// The subnets that the file lists, or else a public and a private one in each zone.
pub fn slots(cx: &mut Context, range: Ipv4Net) -> Built<Vec<Slot>> {
    let declared = &cx.config.vpc.subnets;
    if declared.public.is_empty() && declared.private.is_empty() { by_zone(cx, range) } else { as_declared(cx, range) }
}

/// The range that the subnet at `address` has in this very VPC.
fn pinned_range(cx: &Context, address: &Address, range: Ipv4Net) -> Option<Ipv4Net> {
    let vpc = Address::from(VPC);
    let same_range = cx.snapshot.pinned::<Vpc>(&vpc).is_some_and(|vpc| vpc.cidr == range.to_string());
    let elsewhere = cx.snapshot.live::<Subnet>(address).is_some_and(|live| Some(&*live.vpc_id) != cx.snapshot.id(&vpc));
    let cidr = cx.snapshot.pinned::<Subnet>(address)?.cidr.parse().ok();
    cidr.filter(|cidr| same_range && !elsewhere && range.contains(cidr))
}

/// Every range that is taken, by wanted subnets and by those that go only after the new ones have come.
fn taken_ranges(cx: &Context, range: Ipv4Net) -> Vec<(Address, Ipv4Net)> {
    let addresses = cx.snapshot.all::<Subnet>().into_keys();
    addresses.filter_map(|address| pinned_range(cx, &address, range).map(|cidr| (address, cidr))).collect()
}

fn overlap(a: &Ipv4Net, b: &Ipv4Net) -> bool {
    a.contains(b) || b.contains(a)
}

fn by_zone(cx: &mut Context, range: Ipv4Net) -> Built<Vec<Slot>> {
    let zones = zones::choose(cx)?;
    let mut taken: Vec<_> = taken_ranges(cx, range).into_iter().map(|(_, cidr)| cidr).collect();
    let blocks = |bits: u8| range.subnets(range.prefix_len() + bits).into_iter().flatten();
    let bits = if zones.len() <= 4 { 3 } else { 4 };
    let sides = [false, true].into_iter().flat_map(|private| zones.iter().map(move |zone| (private, zone)));
    let mut slots = Vec::new();
    for (position, (private, zone)) in sides.enumerate() {
        if !private && cx.config.private_cluster.enabled == Some(true) {
            continue;
        }
        let mut choices = blocks(bits).nth(position).into_iter().chain(blocks(bits)).chain(blocks(4));
        let free = || choices.find(|block| !taken.iter().any(|other| overlap(block, other)));
        let Some(cidr) = pinned_range(cx, &subnet_address(zone, private), range).or_else(free) else {
            let message = format!("{range} has no room left for the subnets of {zone}");
            let hint = "leave the zone out, or list every subnet with its range under `vpc.subnets`";
            return Err(cx.reject("availabilityZones", message, hint));
        };
        taken.push(cidr);
        slots.push(Slot { key: zone.clone(), private, zone: zone.clone(), cidr, position });
    }
    Ok(slots)
}

fn as_declared(cx: &mut Context, range: Ipv4Net) -> Built<Vec<Slot>> {
    let (declared, region) = (&cx.config.vpc.subnets, &cx.account.region);
    if cx.config.private_cluster.enabled == Some(true) && !declared.public.is_empty() {
        return Err(cx.reject(
            "vpc.subnets.public",
            "a private cluster's own VPC has no public subnets",
            "remove them",
        ));
    }
    let sides = [(false, &declared.public), (true, &declared.private)];
    let subnets = sides.into_iter().flat_map(|(private, side)| side.iter().map(move |entry| (private, entry)));
    // Validation has seen to the zone and the range.
    let slot = |(position, (private, (key, subnet))): (_, (_, (&String, &eksctl_config::Subnet)))| {
        let (zone, cidr) = (subnet.zone(key, region)?.to_owned(), subnet.cidr?.trunc());
        Some(Slot { key: key.clone(), private, zone, cidr, position })
    };
    let slots: Vec<_> = subnets.enumerate().filter_map(slot).collect();
    zones::check(cx, slots.iter().map(|slot| (slot.address().to_string(), slot.zone.as_str())))?;
    let mut taken = taken_ranges(cx, range);
    taken.retain(|(address, _)| cx.snapshot.id(address).is_some());
    cx.each(&slots, |cx, slot| check_free(cx, slot, &taken))?;
    Ok(slots)
}

/// A subnet goes only once all that is in it has moved, so its range cannot pass to another in the same apply.
fn check_free(cx: &mut Context, slot: &Slot, taken: &[(Address, Ipv4Net)]) -> Built {
    let own = slot.address();
    let is_same = |(address, cidr): &&(Address, Ipv4Net)| *address == own && *cidr == slot.cidr;
    let Some((holder, cidr)) = taken.iter().find(|other| overlap(&other.1, &slot.cidr) && !is_same(other)) else {
        return Ok(());
    };
    let hint = match *cidr == slot.cidr {
        true => format!("if it is the same subnet, say so: `renamed: [{{from: {holder}, to: {own}}}]`"),
        false => "choose a free range, or remove that subnet in an apply of its own first".to_owned(),
    };
    Err(cx.reject(own.child("cidr").as_str(), format!("{} overlaps {cidr}, which {holder} still has", slot.cidr), hint))
}

/// Which of the `count` /64s of the VPC's IPv6 range each subnet gets.
pub fn ipv6_numbers(cx: &mut Context, slots: &[Slot], range: Ipv4Net, count: u32) -> Built<Vec<u32>> {
    let number = |subnet: &Subnet| {
        let cidr: Ipv6Net = subnet.ipv6_cidr.as_ref()?.parse().ok()?;
        u32::try_from((cidr.network().to_bits() >> 64) % u128::from(count)).ok()
    };
    let mut existing = cx.snapshot.all::<Subnet>();
    existing.retain(|address, _| pinned_range(cx, address, range).is_some());
    let mut taken: BTreeSet<_> = existing.values().filter_map(number).collect();
    cx.each(slots, |cx, slot| {
        // A subnet that is replaced holds its number until its successor is there.
        let pinned =
            existing.get(&slot.address()).filter(|subnet| subnet.cidr == slot.cidr.to_string()).and_then(number);
        let mut choices = (0..count).nth(slot.position).into_iter().chain(0..count);
        pinned.or_else(|| choices.find(|number| taken.insert(*number))).ok_or_else(|| {
            let message = format!("the IPv6 range has room for only {count} subnets");
            cx.reject(slot.address().as_str(), message, "use fewer subnets, or a wider `vpc.ipv6Cidr`")
        })
    })
}
