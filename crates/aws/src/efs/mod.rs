//! EFS.

mod file_system;
mod mount_target;

use aws_sdk_efs::types::LifeCycleState;
use eksctl_engine::{Registry, Status};
use eksctl_stack::Lookups;

use crate::Aws;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, _: &mut Lookups) {
    kinds.add(file_system::FileSystems(aws.clone())).add(mount_target::MountTargets(aws.clone()));
}

/// `None` for what is gone.
fn status(state: &LifeCycleState) -> Option<Status> {
    match state {
        LifeCycleState::Available => Some(Status::Ready),
        LifeCycleState::Deleting => Some(Status::Deleting),
        LifeCycleState::Deleted => None,
        LifeCycleState::Error => Some(Status::Failed { reason: "its state is error".to_owned(), retry: false }),
        other => Some(Status::Pending(other.as_str().to_owned())),
    }
}
