//! The control plane, with its role, its log group and its key.

mod existing;
mod parts;
mod version;

use eksctl_config::{AuthenticationMode, Loaded, Report};
use eksctl_engine::{Action, Handle, Input, Kind, Plan};
pub use existing::look_up;
pub use version::{Minor, Version, version};

use super::context::text_of;
use super::network::{self, Network};
use super::{Built, Context};
use crate::kinds::cluster::Cluster;

pub const ADDRESS: &str = "cluster";

/// In the order in which a cluster can pass through them.
pub const AUTHENTICATION_MODES: [&str; 3] = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

/// What the other parts need to know of the cluster.
pub struct ControlPlane {
    /// Its id is its name.
    pub handle: Handle<Cluster>,
    pub version: Version,
    pub ipv6: bool,
    pub auto_mode: bool,
    pub authentication_mode: AuthenticationMode,
    /// Whether EKS gave the creator an administrator's access entry.
    pub creator_is_admin: bool,
    /// The principal that created it, or is about to. Unknown once state has been lost.
    pub creator_arn: Option<String>,
    /// The ARN of the OIDC provider that an existing cluster came with.
    pub foreign_oidc_provider: Option<String>,
}

pub fn build(cx: &mut Context, network: &Network, version: Version) -> Built<ControlPlane> {
    let (config, live) = (cx.config, cx.snapshot.live::<Cluster>(&ADDRESS.into()));
    let auto_mode = config.auto_mode_config.enabled == Some(true);
    let ipv6 = network::is_ipv6(cx);
    let (role, key, creator_arn) =
        (parts::service_role(cx, auto_mode), parts::key(cx), parts::creator(cx, live.as_ref()));
    let (auto_mode_pools, node_role) = parts::auto_mode(cx)?;
    let ((role_arn, mut needs), encryption_key_arn, creator_arn) = (role?, key?, creator_arn?);
    let authentication_mode = authentication_mode(cx, live.as_ref())?;
    let log_types: Vec<_> = config.cloud_watch.cluster_logging.enabled_types().into_iter().map(text_of).collect();
    needs.extend(parts::log_group(cx, !log_types.is_empty()));
    let auto_mode_role_arn = node_role.map(|(arn, ready)| {
        needs.extend(ready);
        arn.into()
    });

    let (vpc, private_cluster) = (&config.vpc, config.private_cluster.enabled == Some(true));
    let public_access = vpc.cluster_endpoints.public_access.unwrap_or(!private_cluster);
    let cidrs = match &vpc.public_access_cidrs[..] {
        [] if ipv6 => vec!["0.0.0.0/0".to_owned(), "::/0".to_owned()],
        [] => vec!["0.0.0.0/0".to_owned()],
        given => given.iter().map(|cidr| cidr.trunc().to_string()).collect(),
    };
    let creator_is_admin = config.access_config.bootstrap_cluster_creator_admin_permissions.unwrap_or(true);
    let ports = config.kube_api_server_config.service_node_port_range.clone().unwrap_or_default();
    let scoring = config.kube_scheduler_config.node_resources_fit.scoring_strategy.clone().unwrap_or_default();
    let weights = scoring.resources.iter().map(|resource| (resource.name.clone(), resource.weight.unwrap_or(1)));
    let autoscaler = &config.kube_controller_manager_config.horizontal_pod_autoscaler_controller_config;
    let spec = Cluster {
        name: cx.name().to_owned(),
        version: version.round.to_string(),
        role_arn: Input::from(role_arn),
        vpc_id: network.vpc_id.clone(),
        subnet_ids: network.control_plane_subnets.clone(),
        security_group_ids: network.control_plane_groups.clone(),
        public_access,
        private_access: network::private_access(cx),
        public_access_cidrs: public_access.then_some(cidrs),
        egress_mode: vpc.control_plane_egress_mode.clone(),
        ip_family: if ipv6 { "ipv6" } else { "ipv4" }.to_owned(),
        service_cidr: config.kubernetes_network_config.service_ipv4_cidr.map(|cidr| cidr.trunc().to_string()),
        authentication_mode: text_of(authentication_mode),
        log_types,
        encryption_key_arn,
        support_type: config.upgrade_policy.support_type.map(text_of),
        zonal_shift: config.zonal_shift_config.enabled == Some(true),
        deletion_protection: config.deletion_protection == Some(true),
        scaling_tier: config.control_plane_scaling_config.tier.clone(),
        auto_mode,
        auto_mode_pools,
        auto_mode_role_arn,
        event_ttl: config.kube_api_server_config.event_ttl.clone(),
        min_node_port: ports.min_port,
        max_node_port: ports.max_port,
        autoscaler_sync_period: autoscaler.horizontal_pod_autoscaler_sync_period.clone(),
        scoring_weights: (!scoring.resources.is_empty()).then(|| weights.collect()),
        scoring_strategy: scoring.strategy_type,
        creator_is_admin,
        creator_arn: creator_arn.clone(),
        force_upgrade: config.metadata.force_update_version == Some(true),
        rollback_timeout_minutes: config.metadata.rollback_config.timeout_minutes,
        tags: config.metadata.tags.clone(),
    };
    if live.as_ref().is_some_and(|live| live.creator_is_admin != creator_is_admin) {
        let remark = "bootstrapClusterCreatorAdminPermissions counts only when a cluster is created; use accessEntries";
        cx.graph.notice(ADDRESS, remark);
    }
    let handle = cx.graph.add(ADDRESS, spec);
    cx.graph.after(&handle, needs);

    publish(cx, &handle);
    let creator_is_admin = live.map_or(creator_is_admin, |live| live.creator_is_admin);
    Ok(ControlPlane {
        handle,
        version,
        ipv6,
        auto_mode,
        authentication_mode,
        creator_is_admin,
        creator_arn,
        foreign_oidc_provider: None,
    })
}

fn publish(cx: &mut Context, handle: &Handle<Cluster>) {
    let outputs = [
        ("clusterName", handle.id()),
        ("clusterARN", handle.get(Cluster::ARN)),
        ("version", handle.get(Cluster::VERSION)),
        ("endpoint", handle.get(Cluster::ENDPOINT)),
        ("certificateAuthority", handle.get(Cluster::CERTIFICATE_AUTHORITY)),
        ("oidcIssuer", handle.get(Cluster::ISSUER)),
        ("clusterSecurityGroupID", handle.get(Cluster::SECURITY_GROUP)),
        ("region", cx.account.region.as_str().into()),
    ];
    outputs.into_iter().for_each(|(name, value)| cx.graph.output(name, value));
}

/// The mode only moves towards `API`, so a file that names none leaves a cluster there.
fn authentication_mode(cx: &mut Context, live: Option<&Cluster>) -> Built<AuthenticationMode> {
    let step = |mode: &str| AUTHENTICATION_MODES.iter().position(|known| *known == mode);
    let live = live.map(|live| live.authentication_mode.as_str());
    match (cx.config.access_config.authentication_mode, live) {
        (None, Some("API")) => Ok(AuthenticationMode::Api),
        (None, _) => Ok(AuthenticationMode::ApiAndConfigMap),
        (Some(mode), Some(live)) if step(&text_of(mode)) < step(live) => {
            let message = format!("the cluster's mode is {live}, and EKS cannot go back to {}", text_of(mode));
            Err(cx.reject("accessConfig.authenticationMode", message, format!("write {live}")))
        }
        (Some(mode), _) => Ok(mode),
    }
}

/// EKS would refuse a protected cluster only after its nodes had gone, so the plan refuses first.
pub fn check_plan(loaded: &Loaded, plan: &Plan) -> Result<(), Report> {
    let mut changes = plan.preview().changes.iter();
    let going = changes.find(|change| change.kind == Cluster::NAME && change.action > Action::Update);
    if going.and_then(|change| plan.snapshot().live::<Cluster>(&change.address)).is_some_and(|c| c.deletion_protection)
    {
        let diagnostic = loaded.diagnostic("deletionProtection", "the cluster has deletion protection");
        return Err(vec![diagnostic.with_hint("set `deletionProtection: false` and apply that first")].into());
    }
    Ok(())
}
