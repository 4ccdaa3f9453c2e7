//! A cluster that is someone else's: looked up at every plan, and never changed.

use eksctl_config::AuthenticationMode;
use eksctl_engine::Handle;

use super::{ADDRESS, ControlPlane, Minor, Version, publish};
use crate::build::network::{self, Network};
use crate::build::{Built, Context};
use crate::kinds::cluster::{Cluster, ExistingCluster};
use crate::queries::cluster::FindCluster;

const PATH: &str = "existingCluster";

pub fn look_up(cx: &mut Context) -> Built<(Network, ControlPlane)> {
    let (name, account) = (cx.name().to_owned(), cx.account);
    if cx.snapshot.live::<Cluster>(&ADDRESS.into()).is_some() {
        let message = format!("{name} was made by this stack, and calling it an existing cluster would delete it");
        return Err(cx.reject(
            PATH,
            message,
            "remove `existingCluster`, or give this file a `state.location` of its own",
        ));
    }
    let Some(facts) = cx.ask(FindCluster(name.clone()))? else {
        let message = format!("account {} has no cluster {name} in {}", account.id, account.region);
        return Err(cx.reject(PATH, message, "check `metadata.name`, the region and the profile"));
    };
    let live = facts.cluster.clone();
    let Some(minor) = Minor::parse(&live.version).filter(|_| facts.is_usable) else {
        let message = format!("the cluster {name} is being created or deleted, or has failed");
        return Err(cx.reject(PATH, message, "try again once it is active"));
    };
    let authentication_mode = match live.authentication_mode.as_str() {
        "API" => AuthenticationMode::Api,
        "CONFIG_MAP" => AuthenticationMode::ConfigMap,
        _ => AuthenticationMode::ApiAndConfigMap,
    };
    cx.existing = Some(facts);
    if authentication_mode == AuthenticationMode::ConfigMap && !cx.config.access_config.access_entries.is_empty() {
        let message = format!("the authentication mode of {name} is CONFIG_MAP, which has no access entries");
        return Err(cx.reject("accessConfig.accessEntries", message, "use `iamIdentityMappings`, or change its mode"));
    }
    if !cx.with_oidc() && !cx.config.iam.service_accounts.is_empty() {
        let message = format!("IAM has no OIDC provider for {name}");
        return Err(cx.reject("iam.serviceAccounts", message, "set `iam.withOIDC: true` to have one made"));
    }
    let network = network::of_existing_cluster(cx, &live)?;

    cx.graph.add(ADDRESS, ExistingCluster { name });
    let handle = Handle::at(ADDRESS);
    publish(cx, &handle);
    let cluster = ControlPlane {
        handle,
        version: Version { round: minor, target: minor },
        ipv6: live.ip_family == "ipv6",
        auto_mode: live.auto_mode,
        authentication_mode,
        // Whoever administers it goes on doing so.
        creator_is_admin: true,
        creator_arn: None,
        foreign_oidc_provider: cx.foreign_oidc_provider(),
    };
    Ok((network, cluster))
}
