use std::time::{Duration, Instant};

use aws_sdk_eks::operation::update_cluster_config::builders::UpdateClusterConfigFluentBuilder;
use aws_sdk_eks::types::{
    self, ClusterStatus, CreateAccessConfigRequest, KubernetesNetworkConfigRequest, RollbackConfig,
    UpdateAccessConfigRequest, VpcConfigRequest,
};
use eksctl_engine::{Deletion, Driver, Fault, Live, Pace, Search, Status, Target, Update};
use eksctl_stack::kinds::cluster::Cluster;

use super::updates::{self, Subject};
use super::{cluster_requests as requests, cluster_spec, send_map, update_tags};
use crate::Aws;
use crate::changes::non_empty;
use crate::ec2::network::leftovers;
use crate::reading::{IfFound, each};

/// How long a cluster that is being deleted may still show its earlier status.
const STALE_STATUS: Duration = Duration::from_secs(60);

pub struct Clusters(pub Aws);

impl Clusters {
    async fn read_one(&self, target: &Target<Cluster>) -> Result<Option<Live<Cluster>>, Fault> {
        match self.describe(&target.id).await? {
            // Its deletion is not over while the group that EKS made for it remains.
            None if target.deleting => Ok(leftovers::marked_group(&self.0, &target.spec.tags).await?.map(|group| {
                let reason = format!("EKS has left its security group {group} behind");
                Live::new(&target.id, target.spec.clone()).status(Status::Failed { reason, retry: false })
            })),
            cluster => Ok(cluster.as_ref().map(cluster_spec::live)),
        }
    }

    async fn describe(&self, name: &str) -> Result<Option<types::Cluster>, Fault> {
        let answer = self.0.call(self.0.eks().describe_cluster().name(name).send()).await;
        Ok(answer.if_found()?.and_then(|answer| answer.cluster))
    }

    /// Whether the cluster went, or its deletion came to nothing.
    async fn wait_until_gone(&self, name: &str, pace: &Pace) -> Result<bool, Fault> {
        let asked = Instant::now();
        pace.report("deleting");
        pace.until(|| async {
            let Some(cluster) = self.describe(name).await? else { return Ok(Some(true)) };
            Ok((cluster.status != Some(ClusterStatus::Deleting) && asked.elapsed() > STALE_STATUS).then_some(false))
        })
        .await
    }

    /// EKS takes one type of change a call. This is the first that is due; the engine comes back for the rest.
    fn next_change(&self, update: &Update<Cluster>) -> Option<UpdateClusterConfigFluentBuilder> {
        let Update { id, want, live, .. } = update;
        let (request, vpc) = (self.0.eks().update_cluster_config().name(id), VpcConfigRequest::builder());
        Some(if update.changed(&["authenticationMode"]) {
            let skips = live.authentication_mode == "CONFIG_MAP";
            let mode = if skips { "API_AND_CONFIG_MAP" } else { &want.authentication_mode };
            request.access_config(UpdateAccessConfigRequest::builder().authentication_mode(mode.into()).build())
        } else if update.changed(&["deletionProtection"]) {
            request.deletion_protection(want.deletion_protection)
        } else if update.changed(&["logTypes"]) {
            request.set_logging(requests::logging(&want.log_types, &live.log_types))
        } else if update.changed(&["publicAccess", "privateAccess", "publicAccessCidrs"]) {
            request.resources_vpc_config(requests::endpoint_access(want).build())
        } else if update.changed(&["subnetIds"]) {
            // Groups that are left out of such a call are taken off the cluster.
            let vpc = vpc.set_subnet_ids(Some(want.subnet_ids.clone()));
            request.resources_vpc_config(vpc.set_security_group_ids(Some(want.security_group_ids.clone())).build())
        } else if update.changed(&["securityGroupIds"]) {
            request.resources_vpc_config(vpc.set_security_group_ids(Some(want.security_group_ids.clone())).build())
        } else if update.changed(&["egressMode"]) {
            request.resources_vpc_config(
                vpc.set_control_plane_egress_mode(want.egress_mode.as_deref().map(Into::into)).build(),
            )
        } else if update.changed(&["zonalShift"]) {
            request.zonal_shift_config(requests::zonal_shift(want))
        } else if update.changed(&["scalingTier"]) {
            request.set_control_plane_scaling_config(requests::scaling(want))
        } else if update.changed(&["autoMode", "autoModePools", "autoModeRoleArn"]) {
            let (compute, storage, network) = requests::auto_mode(want);
            request.compute_config(compute).storage_config(storage).kubernetes_network_config(network.build())
        } else if update.changed(&["eventTtl", "minNodePort", "maxNodePort"]) {
            request.set_kube_api_server_config(requests::api_server(want))
        } else if update.changed(&["autoscalerSyncPeriod"]) {
            request.set_kube_controller_manager_config(requests::controller_manager(want))
        } else if update.changed(&["scoringStrategy", "scoringWeights"]) {
            request.set_kube_scheduler_config(requests::scheduler(want))
        } else if update.changed(&["supportType"]) && !update.changed(&["version"]) {
            // After the upgrade: a version in extended support cannot be put on standard support.
            request.set_upgrade_policy(requests::upgrade_policy(want))
        } else {
            return None;
        })
    }
}

impl Driver for Clusters {
    type Kind = Cluster;

    async fn read(&self, targets: &[Target<Cluster>]) -> Result<Vec<Live<Cluster>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, _: &Cluster, search: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![search.stack.clone()])
    }

    async fn create(&self, cluster: &Cluster, token: &str) -> Result<String, Fault> {
        let vpc = requests::endpoint_access(cluster)
            .set_subnet_ids(Some(cluster.subnet_ids.clone()))
            .set_security_group_ids(non_empty(cluster.security_group_ids.clone()))
            .set_control_plane_egress_mode(cluster.egress_mode.as_deref().map(Into::into));
        let access = CreateAccessConfigRequest::builder()
            .authentication_mode(cluster.authentication_mode.as_str().into())
            .bootstrap_cluster_creator_admin_permissions(cluster.creator_is_admin);
        let (compute, storage, network) = match requests::auto_mode(cluster) {
            (compute, storage, network) if cluster.auto_mode => (Some(compute), Some(storage), network),
            _ => (None, None, KubernetesNetworkConfigRequest::builder()),
        };
        let network =
            network.ip_family(cluster.ip_family.as_str().into()).set_service_ipv4_cidr(cluster.service_cidr.clone());
        let request = self
            .0
            .eks()
            .create_cluster()
            .client_request_token(token)
            .name(&cluster.name)
            .version(&cluster.version)
            .role_arn(&cluster.role_arn)
            .resources_vpc_config(vpc.build())
            .kubernetes_network_config(network.build())
            .access_config(access.build())
            // The CNI, kube-proxy and CoreDNS come as add-ons, whose versions can be managed.
            .bootstrap_self_managed_addons(false)
            .set_logging(requests::logging(&cluster.log_types, &[]))
            .set_encryption_config(requests::encryption(cluster))
            .set_upgrade_policy(requests::upgrade_policy(cluster))
            .set_zonal_shift_config(cluster.zonal_shift.then(|| requests::zonal_shift(cluster)))
            .set_deletion_protection(cluster.deletion_protection.then_some(true))
            .set_control_plane_scaling_config(requests::scaling(cluster))
            .set_compute_config(compute)
            .set_storage_config(storage)
            .set_kube_api_server_config(requests::api_server(cluster))
            .set_kube_controller_manager_config(requests::controller_manager(cluster))
            .set_kube_scheduler_config(requests::scheduler(cluster))
            .set_tags(send_map(&cluster.tags));
        self.0.call(request.send()).await?;
        Ok(cluster.name.clone())
    }

    async fn update(&self, update: &Update<Cluster>) -> Result<(), Fault> {
        let (Update { id, want, live, pace, .. }, aws) = (update, &self.0);
        update_tags(aws, update.output(Cluster::ARN)?, &live.tags, &want.tags).await?;
        let started = if let Some(request) = self.next_change(update) {
            aws.call(request.send()).await?.update
        } else if update.changed(&["encryptionKeyArn"]) {
            let request = aws.eks().associate_encryption_config().cluster_name(id);
            aws.call(request.set_encryption_config(requests::encryption(want)).send()).await?.update
        } else if update.changed(&["version"]) {
            let goes_back = (want.version.len(), &want.version) < (live.version.len(), &live.version);
            let minutes =
                want.rollback_timeout_minutes.filter(|_| goes_back).and_then(|minutes| minutes.try_into().ok());
            let rollback = minutes.map(|minutes| RollbackConfig::builder().timeout_minutes(minutes).build());
            let request =
                aws.eks().update_cluster_version().name(id).version(&want.version).set_rollback_config(rollback);
            aws.call(request.set_force(want.force_upgrade.then_some(true)).send()).await?.update
        } else {
            return Ok(());
        };
        updates::wait(aws, id, Subject::Cluster, started, pace).await
    }

    async fn delete(&self, target: &Target<Cluster>, deletion: &Deletion) -> Result<(), Fault> {
        let (Target { id, spec, .. }, aws) = (target, &self.0);
        let mut group = self.describe(id).await?.and_then(|live| live.resources_vpc_config?.cluster_security_group_id);
        match &group {
            Some(group) => leftovers::mark_group(aws, group, &spec.tags).await?,
            None => group = leftovers::marked_group(aws, &spec.tags).await?,
        }
        aws.call(aws.eks().delete_cluster().name(id).send()).await.if_found()?;
        match group {
            Some(group) if self.wait_until_gone(id, &deletion.pace).await? => {
                leftovers::delete_cluster_group(aws, &group).await
            }
            _ => Ok(()),
        }
    }
}
