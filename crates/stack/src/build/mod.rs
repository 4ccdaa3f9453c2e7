//! From a config to a graph, one module per concern.

mod cluster;
mod context;
mod data;
mod grants;
mod identity;
mod karpenter;
mod kube;
mod network;
mod nodes;
mod outputs;
mod principals;
mod references;
mod role;

pub(crate) use context::{Built, Context, Halt};

pub(crate) fn all(cx: &mut Context) -> Built {
    let (network, cluster) = if cx.config.existing_cluster == Some(true) {
        cluster::look_up(cx)?
    } else {
        // Both are begun before either can halt, so that their questions are asked together.
        let version = cluster::version(cx);
        let network = network::build(cx)?;
        let cluster = cluster::build(cx, &network, version?)?;
        (network, cluster)
    };
    network::connect(cx, &network, &cluster)?;
    let data = data::build(cx, &network, &cluster);
    let principals = principals::build(cx);
    let early = identity::before_nodes(cx, &cluster);
    let compute = nodes::build(cx, &network, &cluster, early.as_ref().unwrap_or(&identity::NodeNeeds::default()));
    let karpenter = karpenter::build(cx, &network, &cluster);
    identity::after_nodes(cx, &cluster, compute.as_ref().unwrap_or(&nodes::Compute::default()))?;
    data.and(principals).and(early).and(compute).and(karpenter)?;
    outputs::build(cx)
}

/// What only the finished plan can show.
pub(crate) fn check_plan(
    loaded: &eksctl_config::Loaded,
    plan: &eksctl_engine::Plan,
) -> Result<(), eksctl_config::Report> {
    cluster::check_plan(loaded, plan)?;
    data::check_plan(loaded, plan)
}
