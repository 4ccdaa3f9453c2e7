//! Access entries.

use eksctl_engine::{Address, Input, Tags};

use crate::build::Context;
use crate::build::cluster::ControlPlane;
use crate::kinds::access::AccessEntry;

/// Lets the nodes of a role join. `entry_type` is `EC2_LINUX` or `EC2_WINDOWS`. EKS takes one entry for each role, and
/// binds it to the role's hidden id: for a role of ours, pass a reference to `Role::ARN`.
pub fn node_entry(
    cx: &mut Context,
    cluster: &ControlPlane,
    address: Address,
    role_arn: Input,
    entry_type: &str,
) -> Address {
    let (cluster, entry_type, tags) = (cluster.handle.id(), entry_type.to_owned(), cx.tags(Tags::new()));
    cx.graph.add(&address, AccessEntry { cluster, principal_arn: role_arn, entry_type, tags, ..Default::default() });
    address
}
