//! KMS.

mod alias;
mod key;

use eksctl_engine::Registry;
use eksctl_stack::Lookups;

use crate::Aws;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, lookups: &mut Lookups) {
    kinds.add(key::Keys(aws.clone())).add(alias::Aliases(aws.clone()));
    lookups.add(aws, key::existing);
}
