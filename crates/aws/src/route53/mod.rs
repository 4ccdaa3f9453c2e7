//! Route 53.

mod record;
mod sets;
mod spelling;
mod zone;

use eksctl_engine::Registry;
use eksctl_stack::Lookups;

use crate::Aws;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, lookups: &mut Lookups) {
    kinds.add(zone::Zones(aws.clone())).add(zone::ExistingZones(aws.clone())).add(record::Records(aws.clone()));
    lookups.add(aws, zone::of_domain);
}
