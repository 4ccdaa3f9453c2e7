//! EC2: the network, and launch templates.

mod key_pair;
mod launch_template;
mod launch_template_data;
mod machines;
pub(crate) mod network;
mod placement_group;
mod tags;

use aws_sdk_ec2::types::Filter;
use eksctl_engine::{Registry, Target};
use eksctl_stack::Lookups;

use crate::Aws;

/// The most values that one filter takes.
const FILTER_VALUES: usize = 200;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, lookups: &mut Lookups) {
    network::register(aws, kinds, lookups);
    kinds.add(launch_template::LaunchTemplates(aws.clone()));
    kinds.add(key_pair::KeyPairs(aws.clone()));
    kinds.add(placement_group::PlacementGroups(aws.clone()));
    lookups.add(aws, launch_template::existing).add(aws, key_pair::exists);
    lookups.add(aws, machines::instance_types).add(aws, machines::image);
}

/// Filters are used in place of lists of ids, in which one missing id fails the whole call.
fn filter<V: Into<String>>(name: &str, values: impl IntoIterator<Item = V>) -> Filter {
    Filter::builder().name(name).set_values(Some(values.into_iter().map(Into::into).collect())).build()
}

fn id_filter<K>(name: &str, targets: &[Target<K>]) -> Filter {
    filter(name, targets.iter().map(|target| &target.id))
}
