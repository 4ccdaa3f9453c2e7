//! Fargate profiles, and the role that they share.

use eksctl_engine::{Address, Input};
use serde_json::json;

use super::group::Site;
use super::permissions::check_role;
use super::subnets;
use crate::build::network::SubnetRef;
use crate::build::role::{RoleWish, role};
use crate::build::{Built, Context};
use crate::kinds::iam::Role;
use crate::kinds::nodes::{FargateProfile, Selector};
use crate::policy;

pub fn build(cx: &mut Context, site: Site) -> Built<Vec<Address>> {
    let config = cx.config;
    let named_role = |profile: &eksctl_config::FargateProfile| {
        profile.pod_execution_role_arn.clone().or_else(|| config.iam.fargate_pod_execution_role_arn.clone())
    };
    let lacks_role = config.fargate_profiles.iter().any(|profile| named_role(profile).is_none());
    let (own_role, own_role_ready) = if lacks_role { shared_role(cx)? } else { Default::default() };
    cx.each(&config.fargate_profiles, |cx, profile| {
        let address = Address::from("fargateProfiles").child(&profile.name);
        let pinned = cx.snapshot.pinned::<FargateProfile>(&address).unwrap_or_default();
        let (role_arn, mut needs) = match named_role(profile) {
            Some(arn) if arn == pinned.role_arn => (arn.into(), Vec::new()),
            Some(arn) => {
                check_role(cx, &address.child("podExecutionRoleARN"), &arn).map(|()| (arn.into(), Vec::new()))?
            }
            None => (own_role.clone(), own_role_ready.clone()),
        };
        let subnets = subnets(cx, site, &address.child("subnets"), &profile.subnets, &pinned.subnet_ids)?;
        let selector = |selector: &eksctl_config::FargateSelector| Selector {
            namespace: selector.namespace.clone(),
            labels: selector.labels.clone(),
        };
        let spec = FargateProfile {
            cluster: site.cluster.handle.id(),
            name: profile.name.clone(),
            role_arn,
            subnet_ids: subnets.iter().map(|subnet| subnet.id.clone()).collect(),
            selectors: profile.selectors.iter().map(selector).collect(),
            tags: cx.tags(&profile.tags),
        };
        cx.graph.add(&address, spec);
        // Fargate brings its own CNI, but its pods need their routes out.
        needs.extend(subnets.iter().flat_map(|subnet| &subnet.node_needs).chain(&site.network.node_needs).cloned());
        cx.graph.after(&address, needs);
        Ok(address)
    })
}

/// Whether the profile takes every pod of `kube-system`.
pub fn takes_system_pods(profile: &eksctl_config::FargateProfile) -> bool {
    let matches = |namespace: &str| {
        let pattern = regex::escape(namespace).replace(r"\*", ".*").replace(r"\?", ".");
        regex::Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match("kube-system"))
    };
    profile.selectors.iter().any(|selector| selector.labels.is_empty() && matches(&selector.namespace))
}

fn shared_role(cx: &mut Context) -> Built<(Input, Vec<Address>)> {
    let profiles = cx.account.arn("eks", &format!("fargateprofile/{}/*", cx.name()));
    let trust = json!({
        "Effect": "Allow",
        "Principal": {"Service": cx.account.principal("eks-fargate-pods")},
        "Action": "sts:AssumeRole",
        "Condition": {"ArnLike": {"aws:SourceArn": profiles}},
    });
    let wish = RoleWish {
        purpose: "fargate".to_owned(),
        trust: policy::document([trust]),
        boundary: cx.config.iam.fargate_pod_execution_role_permissions_boundary.clone(),
        policy_arns: [cx.account.aws_policy("AmazonEKSFargatePodExecutionRolePolicy")].into(),
        ..RoleWish::default()
    };
    let built = role(cx, "iam.fargatePodExecutionRole".into(), wish)?;
    Ok((built.handle.get(Role::ARN), built.ready))
}

/// Those that the file names, or else the private ones that the profile began with.
fn subnets(cx: &mut Context, site: Site, path: &Address, named: &[String], pinned: &[String]) -> Built<Vec<SubnetRef>> {
    if !named.is_empty() {
        return cx.each(named, |cx, name| subnets::named(cx, site.network, path, name, true));
    }
    let private: Vec<_> = site.network.subnets.iter().filter(|subnet| subnet.private).cloned().collect();
    if private.is_empty() {
        return Err(cx.reject(path.as_str(), "Fargate runs only in private subnets", "add one to vpc.subnets.private"));
    }
    Ok(subnets::still_there(&private, pinned).unwrap_or(private))
}
