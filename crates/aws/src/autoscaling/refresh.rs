//! Replacing a group's instances. The group takes its new template only once the refresh has succeeded, so one that
//! fails or is cut short still shows in the next plan.

use aws_sdk_autoscaling::types::{InstanceRefreshStatus as Status, RefreshPreferences};
use eksctl_engine::{Fault, Update};
use eksctl_stack::kinds::nodes::ScalingGroup;

use super::group_spec;
use crate::Aws;
use crate::numbers::signed;
use crate::reading::{required, text};

/// Time for a new instance to join the cluster before an old one goes.
const WARM_UP_SECONDS: i32 = 180;
const NEEDED_PROCESSES: [&str; 3] = ["InstanceRefresh", "Launch", "Terminate"];

pub async fn run(aws: &Aws, Update { id, want, live, pace, .. }: &Update<ScalingGroup>) -> Result<(), Fault> {
    if let Some(process) = want.suspended_processes.iter().find(|name| NEEDED_PROCESSES.contains(&name.as_str())) {
        let fault = Fault::refused(format!("the nodes cannot be replaced while {process} is suspended"));
        return Err(fault.hint("take it out of asgSuspendProcesses for this apply"));
    }
    // Never fewer healthy instances than desired: each new one is launched before an old one is terminated.
    let of_count = want.refresh_count.map(|count| count.saturating_mul(100) / want.sizes.clamped().max(1));
    let extra = want.refresh_percentage.or(of_count).unwrap_or_default().min(100);
    let preferences = RefreshPreferences::builder()
        .min_healthy_percentage(100)
        .max_healthy_percentage(signed(100 + extra))
        .instance_warmup(WARM_UP_SECONDS)
        .skip_matching(true);
    let had_price = live.mix.as_ref().is_some_and(|mix| mix.max_price.is_some());
    let request = aws.autoscaling().start_instance_refresh().auto_scaling_group_name(id);
    let request = request.desired_configuration(group_spec::configuration(want, had_price));
    let started = aws.call(request.preferences(preferences.build()).send()).await?;

    let request = aws.autoscaling().describe_instance_refreshes().auto_scaling_group_name(id);
    let request = request.instance_refresh_ids(required(started.instance_refresh_id, "instance refresh id")?);
    pace.until(|| async {
        let answer = aws.call(request.clone().send()).await?;
        let Some(refresh) = answer.instance_refreshes().first() else { return Ok(None) };
        match refresh.status() {
            Some(Status::Successful) => Ok(Some(())),
            Some(end @ (Status::Failed | Status::Cancelled | Status::RollbackFailed | Status::RollbackSuccessful)) => {
                let fault = Fault::refused(text(refresh.status_reason())).hint("mend what AWS names, then apply again");
                Err(Fault { call: Some("the instance refresh".to_owned()), code: Some(end.to_string()), ..fault })
            }
            _ => {
                pace.report(&format!("replacing nodes, {}% done", refresh.percentage_complete.unwrap_or_default()));
                Ok(None)
            }
        }
    })
    .await
}
