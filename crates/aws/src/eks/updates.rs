//! Waiting for an update. A resource's own status lags behind it, and reads ACTIVE after a failed one too.

use aws_sdk_eks::types::{Update, UpdateStatus};
use eksctl_engine::{Fault, Pace};

use crate::Aws;
use crate::reading::{IfFound, required, text};

/// What is being updated, within a cluster.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Cluster,
    NodeGroup(&'a str),
    Addon(&'a str),
}

pub async fn wait(
    aws: &Aws,
    cluster: &str,
    subject: Subject<'_>,
    update: Option<Update>,
    pace: &Pace,
) -> Result<(), Fault> {
    let update = required(update, "update")?;
    let name = text(update.r#type().map(|kind| kind.as_str()));
    pace.report(&name);
    let request = aws.eks().describe_update().name(cluster).update_id(required(update.id, "update id")?);
    let request = match subject {
        Subject::Cluster => request,
        Subject::NodeGroup(name) => request.nodegroup_name(name),
        Subject::Addon(name) => request.addon_name(name),
    };
    pace.until(|| async {
        let Some(update) = aws.call(request.clone().send()).await.if_found()?.and_then(|answer| answer.update) else {
            return Ok(None);
        };
        match update.status() {
            Some(UpdateStatus::Successful) => Ok(Some(())),
            Some(status @ (UpdateStatus::Failed | UpdateStatus::Cancelled)) => {
                let reasons: Vec<_> = update.errors().iter().map(|error| text(error.error_message())).collect();
                let code = update.errors().first().and_then(|error| error.error_code());
                let code = Some(code.map_or(status.as_str(), |code| code.as_str()).to_owned());
                let fault = Fault::refused(reasons.join("; ")).hint("mend what EKS names, then apply again");
                Err(Fault { call: Some(format!("EKS's {name}")), code, ..fault })
            }
            _ => Ok(None),
        }
    })
    .await
}
