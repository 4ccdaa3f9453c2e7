//! What a cluster leaves in its network: detached interfaces, and the security group that they keep EKS from removing.
//!
//! Only what is provably the cluster's is deleted. Whatever else is in the way of a deletion is named.

use aws_sdk_ec2::types::{Filter, NetworkInterface, NetworkInterfaceStatus, SecurityGroup};
use eksctl_engine::{Fault, STACK_TAG, TAG_PREFIX, TOKEN_TAG, Tags};
use futures::future::try_join_all;

use super::{filter, tags};
use crate::Aws;
use crate::reading::{IfFound, text};

/// Only AWS can write this key.
const GROUP_OF_CLUSTER: &str = "tag:aws:eks:cluster-name";
/// The VPC CNI marks its interfaces with this key, where it knows the cluster's name, and always with this description.
const INTERFACE_OF_CLUSTER: &str = "cluster.k8s.amazonaws.com/name";
const CNI_DESCRIPTION: &str = "aws-K8S-";
const MOST_NAMED: usize = 10;

/// Something of the stack's own that is being deleted.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Vpc(&'a str),
    Subnet { id: &'a str, vpc_id: &'a str },
    Group(&'a str),
}

impl Scope<'_> {
    fn filter(self) -> Filter {
        match self {
            Self::Vpc(id) => filter("vpc-id", [id]),
            Self::Subnet { id, .. } => filter("subnet-id", [id]),
            Self::Group(id) => filter("group-id", [id]),
        }
    }
}

fn is_blocked(fault: &Fault) -> bool {
    fault.is("DependencyViolation") || fault.is("InvalidGroup.InUse")
}

/// Calls `delete`. If something is in the way, it sweeps what the stack's cluster left there and calls it again.
pub async fn delete_past<T, F>(aws: &Aws, scope: Scope<'_>, tags: &Tags, delete: impl Fn() -> F) -> Result<(), Fault>
where
    F: Future<Output = Result<T, Fault>>,
{
    let mut result = delete().await.map(drop);
    if let Some(cluster) = tags.get(STACK_TAG).filter(|_| result.as_ref().is_err_and(is_blocked))
        && sweep(aws, scope, cluster).await?
    {
        result = delete().await.map(drop);
    }
    match result {
        Err(fault) => Err(name_obstacles(aws, scope, fault).await),
        done => done,
    }
}

/// Says whether it found anything to delete.
async fn sweep(aws: &Aws, scope: Scope<'_>, cluster: &str) -> Result<bool, Fault> {
    let is_of_cni = |interface: &NetworkInterface| {
        let made_by_cni = interface.description().is_some_and(|text| text.starts_with(CNI_DESCRIPTION));
        tags::read(interface.tag_set()).get(INTERFACE_OF_CLUSTER).is_some_and(|name| name == cluster)
            || made_by_cni && matches!(scope, Scope::Group(_))
    };
    let swept = delete_detached(aws, scope, is_of_cni).await?;
    let (Scope::Vpc(vpc_id) | Scope::Subnet { vpc_id, .. }) = scope else { return Ok(swept) };
    // In the stack's own VPC, a group that EKS made under the cluster's name can be no other cluster's.
    let groups = groups(aws, vec![filter("vpc-id", [vpc_id]), filter(GROUP_OF_CLUSTER, [cluster])]).await?;
    if groups.is_empty() {
        return Ok(swept);
    }
    let answer = aws.call(aws.eks().describe_cluster().name(cluster).send()).await.if_found()?;
    let in_use = answer.and_then(|answer| answer.cluster?.resources_vpc_config?.vpc_id);
    if in_use.as_deref() == Some(vpc_id) {
        return Ok(swept);
    }
    for group in groups.iter().filter_map(SecurityGroup::group_id) {
        match delete_cluster_group(aws, group).await {
            // What still holds it may be in another subnet.
            Err(fault) if is_blocked(&fault) && matches!(scope, Scope::Subnet { .. }) => {}
            result => result?,
        }
    }
    Ok(true)
}

async fn delete_detached(
    aws: &Aws,
    scope: Scope<'_>,
    is_ours: impl Fn(&NetworkInterface) -> bool,
) -> Result<bool, Fault> {
    let mut found = interfaces(aws, scope).await?;
    found.retain(|one| {
        one.status() == Some(&NetworkInterfaceStatus::Available) && one.requester_managed != Some(true) && is_ours(one)
    });
    let delete = |id| async move {
        aws.call(aws.ec2().delete_network_interface().set_network_interface_id(id).send()).await.if_found()
    };
    let deletions: Vec<_> = found.into_iter().map(|interface| delete(interface.network_interface_id)).collect();
    Ok(!try_join_all(deletions).await?.is_empty())
}

/// The key that ties the group that EKS made to one life of a cluster, and its value for the cluster with these tags.
fn mark(cluster_tags: &Tags) -> Option<(String, String)> {
    Some((format!("{TAG_PREFIX}left-by"), cluster_tags.get(TOKEN_TAG)?.clone()))
}

/// Marks the group of a cluster that is about to go. After that, nothing else would tell it from a namesake's.
pub async fn mark_group(aws: &Aws, group: &str, cluster_tags: &Tags) -> Result<(), Fault> {
    tags::update(aws, group, &Tags::new(), &mark(cluster_tags).into_iter().collect()).await.if_found().map(drop)
}

/// The marked group of a cluster that has gone, if it is still there.
pub async fn marked_group(aws: &Aws, cluster_tags: &Tags) -> Result<Option<String>, Fault> {
    let Some((key, value)) = mark(cluster_tags) else { return Ok(None) };
    Ok(groups(aws, vec![filter(&format!("tag:{key}"), [value])]).await?.pop().and_then(|group| group.group_id))
}

/// Deletes the group of a cluster that has gone, with the detached interfaces that carry it.
pub async fn delete_cluster_group(aws: &Aws, id: &str) -> Result<(), Fault> {
    delete_detached(aws, Scope::Group(id), |_| true).await?;
    match aws.call(aws.ec2().delete_security_group().group_id(id).send()).await.if_found() {
        Err(fault) => Err(name_obstacles(aws, Scope::Group(id), fault).await),
        Ok(_) => Ok(()),
    }
}

async fn interfaces(aws: &Aws, scope: Scope<'_>) -> Result<Vec<NetworkInterface>, Fault> {
    describe!(aws, describe_network_interfaces, vec![scope.filter()]).await
}

async fn groups(aws: &Aws, filters: Vec<Filter>) -> Result<Vec<SecurityGroup>, Fault> {
    describe!(aws, describe_security_groups, filters).await
}

/// A look that fails leaves the refusal as it is, which is still the thing to report.
async fn name_obstacles(aws: &Aws, scope: Scope<'_>, fault: Fault) -> Fault {
    if !is_blocked(&fault) {
        return fault;
    }
    let mut obstacles: Vec<_> = interfaces(aws, scope).await.iter().flatten().map(interface_name).collect();
    let (filters, own) = match scope {
        Scope::Vpc(_) => (vec![scope.filter()], None),
        Scope::Group(id) => {
            (vec![filter("ip-permission.group-id", [id]), filter("egress.ip-permission.group-id", [id])], Some(id))
        }
        Scope::Subnet { .. } => (Vec::new(), None),
    };
    for filter in filters {
        for group in groups(aws, vec![filter]).await.iter().flatten().filter(|group| group.group_id() != own) {
            let name = format!("{} ({})", text(group.group_id()), text(group.group_name()));
            match own {
                Some(_) => obstacles.push(format!("a rule of {name}")),
                None if group.group_name() == Some("default") => {}
                None => obstacles.push(name),
            }
        }
    }
    if let Scope::Vpc(_) = scope {
        let subnets = describe!(aws, describe_subnets, vec![scope.filter()]).await;
        obstacles.extend(subnets.into_iter().flatten().filter_map(|subnet| subnet.subnet_id));
        let endpoints = describe!(aws, describe_vpc_endpoints, vec![scope.filter()]).await;
        let endpoints = endpoints.iter().flatten().filter(|endpoint| super::endpoint::status(endpoint).is_some());
        obstacles
            .extend(endpoints.map(|one| format!("{} ({})", text(one.vpc_endpoint_id()), text(one.service_name()))));
    }
    with_obstacles(fault, obstacles)
}

/// For an internet gateway that cannot be detached.
pub async fn name_public_interfaces(aws: &Aws, vpc_id: &str, fault: Fault) -> Fault {
    if !is_blocked(&fault) {
        return fault;
    }
    let interfaces = interfaces(aws, Scope::Vpc(vpc_id)).await;
    with_obstacles(
        fault,
        interfaces.iter().flatten().filter(|one| one.association.is_some()).map(interface_name).collect(),
    )
}

fn interface_name(interface: &NetworkInterface) -> String {
    let instance = interface.attachment().and_then(|attachment| attachment.instance_id());
    let details = [interface.description(), instance, interface.status().map(NetworkInterfaceStatus::as_str)];
    let details: Vec<_> = details.into_iter().flatten().filter(|detail| !detail.is_empty()).collect();
    format!("{} ({})", text(interface.network_interface_id()), details.join(", "))
}

fn with_obstacles(fault: Fault, mut obstacles: Vec<String>) -> Fault {
    if obstacles.is_empty() {
        return fault;
    }
    if obstacles.len() > MOST_NAMED {
        let more = obstacles.split_off(MOST_NAMED).len();
        obstacles.push(format!("and {more} more"));
    }
    let message = format!("{}; in the way: {}", fault.message.trim_end_matches('.'), obstacles.join(", "));
    Fault { message, ..fault }
        .hint("eksctl-rs deletes only what is provably its own: remove these, then run the command again")
}
