//! The public parameters that name AWS's images.

use eksctl_engine::{Fault, Registry};
use eksctl_stack::Lookups;
use eksctl_stack::queries::nodes::PublicParameter;

use crate::Aws;
use crate::reading::IfFound;

pub(crate) fn register(aws: &Aws, _kinds: &mut Registry, lookups: &mut Lookups) {
    lookups.add(aws, parameter);
}

async fn parameter(aws: Aws, PublicParameter(name): PublicParameter) -> Result<Option<String>, Fault> {
    let answer = aws.call(aws.ssm().get_parameter().name(name).send()).await.if_found()?;
    Ok(answer.and_then(|answer| answer.parameter?.value))
}
