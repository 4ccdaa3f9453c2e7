//! EC2: the network, and launch templates.

mod tags;
mod vpc;

use aws_sdk_ec2::types::Filter;
use eksctl_engine::{Registry, Target};
use eksctl_stack::Lookups;

use crate::Aws;

/// The most values that one filter takes.
const FILTER_VALUES: usize = 200;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, _lookups: &mut Lookups) {
    kinds.add(vpc::Vpcs(aws.clone()));
}

/// Filters are used in place of lists of ids, in which one missing id fails the whole call.
fn filter<V: Into<String>>(name: &str, values: impl IntoIterator<Item = V>) -> Filter {
    Filter::builder().name(name).set_values(Some(values.into_iter().map(Into::into).collect())).build()
}

fn id_filter<K>(name: &str, targets: &[Target<K>]) -> Filter {
    filter(name, targets.iter().map(|target| &target.id))
}
