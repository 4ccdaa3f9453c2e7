use aws_sdk_autoscaling::types::AutoScalingGroup;
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::nodes::ScalingGroup;
use futures::future::try_join_all;

use super::{NAMES, describe, first_tags, group_spec, in_service, refresh, tagged, update_suspended, update_tags};
use crate::Aws;
use crate::changes::{non_empty, only_in};
use crate::numbers::signed;

/// The most target groups or load balancers that one call takes.
const BALANCERS_PER_CALL: usize = 10;

pub struct Groups(pub Aws);

impl Groups {
    async fn live(&self, group: &AutoScalingGroup) -> Result<Live<ScalingGroup>, Fault> {
        let spec = group_spec::read(group);
        let serving = in_service(group).len();
        let desired = spec.sizes.clamped() as usize;
        // A group has a status only while it is being deleted.
        let status = if group.status.is_some() {
            Status::Deleting
        } else if serving < desired && !spec.suspended_processes.iter().any(|process| process == "Launch") {
            let request = self.0.autoscaling().describe_scaling_activities().auto_scaling_group_name(&spec.name);
            let answer = self.0.call(request.max_records(1).send()).await?;
            let why = answer.activities().first().and_then(|activity| activity.status_message());
            let why = why.map(|message| format!(": {message}")).unwrap_or_default();
            Status::Degraded(format!("{serving} of {desired} instances are in service{why}"))
        } else {
            Status::Ready
        };
        Ok(Live::new(spec.name.clone(), spec).status(status).incarnation(group.auto_scaling_group_arn()))
    }

    async fn update_balancers(&self, Update { id, want, live, .. }: &Update<ScalingGroup>) -> Result<(), Fault> {
        let (aws, client) = (&self.0, self.0.autoscaling());
        let batches = |these: &[String], those: &[String]| -> Vec<_> {
            only_in(these, those).chunks(BALANCERS_PER_CALL).map(|batch| Some(batch.to_vec())).collect()
        };
        for arns in batches(&want.target_group_arns, &live.target_group_arns) {
            let request = client.attach_load_balancer_target_groups().auto_scaling_group_name(id);
            aws.call(request.set_target_group_arns(arns).send()).await?;
        }
        for names in batches(&want.load_balancer_names, &live.load_balancer_names) {
            let request = client.attach_load_balancers().auto_scaling_group_name(id);
            aws.call(request.set_load_balancer_names(names).send()).await?;
        }
        for arns in batches(&live.target_group_arns, &want.target_group_arns) {
            let request = client.detach_load_balancer_target_groups().auto_scaling_group_name(id);
            aws.call(request.set_target_group_arns(arns).send()).await?;
        }
        for names in batches(&live.load_balancer_names, &want.load_balancer_names) {
            let request = client.detach_load_balancers().auto_scaling_group_name(id);
            aws.call(request.set_load_balancer_names(names).send()).await?;
        }
        Ok(())
    }

    /// An empty list would mean every metric.
    async fn update_metrics(&self, Update { id, want, live, .. }: &Update<ScalingGroup>) -> Result<(), Fault> {
        if let metrics @ Some(_) = non_empty(only_in(&live.metrics, &want.metrics)) {
            let request = self.0.autoscaling().disable_metrics_collection().auto_scaling_group_name(id);
            self.0.call(request.set_metrics(metrics).send()).await?;
        }
        if let metrics @ Some(_) = non_empty(only_in(&want.metrics, &live.metrics)) {
            let request = self.0.autoscaling().enable_metrics_collection().auto_scaling_group_name(id);
            self.0.call(request.granularity("1Minute").set_metrics(metrics).send()).await?;
        }
        Ok(())
    }
}

impl Driver for Groups {
    type Kind = ScalingGroup;
    const BATCH: usize = NAMES;

    async fn read(&self, targets: &[Target<ScalingGroup>]) -> Result<Vec<Live<ScalingGroup>>, Fault> {
        let groups = describe(&self.0, targets).await?;
        let reads: Vec<_> = groups.iter().map(|group| self.live(group)).collect();
        try_join_all(reads).await
    }

    async fn find(&self, group: &ScalingGroup, search: &Search) -> Result<Vec<String>, Fault> {
        if search.whole_stack { tagged(&self.0, search, false).await } else { Ok(vec![group.name.clone()]) }
    }

    async fn create(&self, group: &ScalingGroup, _token: &str) -> Result<String, Fault> {
        let launches = group_spec::configuration(group, false);
        let request = self
            .0
            .autoscaling()
            .create_auto_scaling_group()
            .auto_scaling_group_name(&group.name)
            .vpc_zone_identifier(group.subnet_ids.join(","))
            .set_launch_template(launches.launch_template)
            .set_mixed_instances_policy(launches.mixed_instances_policy)
            .min_size(signed(group.sizes.min_size))
            .max_size(signed(group.sizes.max_size))
            .desired_capacity(signed(group.sizes.at_creation()))
            .capacity_rebalance(group.capacity_rebalance)
            .set_max_instance_lifetime(group.max_instance_lifetime.map(signed))
            .set_target_group_arns(non_empty(group.target_group_arns.clone()))
            .set_load_balancer_names(non_empty(group.load_balancer_names.clone()))
            .set_tags(first_tags(&group.name, &group.tags));
        self.0.call(request.send()).await?;
        Ok(group.name.clone())
    }

    async fn update(&self, update: &Update<ScalingGroup>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws) = (update, &self.0);
        update_suspended(aws, id, &live.suspended_processes, &want.suspended_processes).await?;
        self.update_balancers(update).await?;
        self.update_metrics(update).await?;
        // Auto Scaling refuses these while the group's template is gone, so they wait for the engine's next call.
        if update.changed(&["minSize", "maxSize", "desiredSize", "capacityRebalance", "maxInstanceLifetime"])
            && !update.changed(&["templateId"])
        {
            // Auto Scaling clamps the desired size into new bounds by itself. A lifetime of 0 is none.
            let request = aws
                .autoscaling()
                .update_auto_scaling_group()
                .auto_scaling_group_name(id)
                .min_size(signed(want.sizes.min_size))
                .max_size(signed(want.sizes.max_size))
                .set_desired_capacity(update.changed(&["desiredSize"]).then(|| signed(want.sizes.clamped())))
                .capacity_rebalance(want.capacity_rebalance)
                .max_instance_lifetime(want.max_instance_lifetime.map_or(0, signed));
            aws.call(request.send()).await?;
        }
        if update.changed(&["templateId", "templateVersion", "mix"]) {
            refresh::run(aws, update).await?;
        }
        // Last, since one of them says which selector the instance types were picked by.
        update_tags(aws, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<ScalingGroup>, deletion: &Deletion) -> Result<(), Fault> {
        if !deletion.whole_stack
            && let Some(nodes) = super::nodes(&self.0, &target.id).await?
        {
            self.0.drain(&target.spec.cluster, &nodes, &deletion.pace).await?;
        }
        let request = self.0.autoscaling().delete_auto_scaling_group().auto_scaling_group_name(&target.id);
        self.0.call(request.force_delete(true).send()).await.map(drop)
    }
}
