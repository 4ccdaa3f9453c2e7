//! Listing and changing the record sets of a zone.

use aws_sdk_route53::types::{Change, ChangeAction, ChangeBatch, ResourceRecordSet};
use eksctl_engine::Fault;
use eksctl_stack::kinds::route53::Record;

use super::spelling;
use crate::Aws;
use crate::reading::invalid;

/// The most values, and characters in them, that one call may change.
const MAX_BATCH: (usize, usize) = (1000, 32_000);

pub fn label(set: &ResourceRecordSet) -> String {
    Record::label(&spelling::name(&set.name), set.r#type.as_str())
}

pub async fn all(aws: &Aws, zone: &str) -> Result<Vec<ResourceRecordSet>, Fault> {
    let (mut sets, mut request) = (Vec::new(), aws.route53().list_resource_record_sets().hosted_zone_id(zone));
    loop {
        let page = aws.call(request.clone().send()).await?;
        sets.extend(page.resource_record_sets);
        if !page.is_truncated {
            return Ok(sets);
        }
        request = (request.set_start_record_name(page.next_record_name))
            .set_start_record_type(page.next_record_type)
            .set_start_record_identifier(page.next_record_identifier);
    }
}

/// The set of this name and type, without listing a zone that may be large.
pub async fn one(aws: &Aws, zone: &str, name: &str, record_type: &str) -> Result<Option<ResourceRecordSet>, Fault> {
    let request = aws.route53().list_resource_record_sets().hosted_zone_id(zone).max_items(1);
    let request = request.start_record_name(name.replace('*', r"\052")).start_record_type(record_type.into());
    let sets = aws.call(request.send()).await?.resource_record_sets;
    Ok(sets.into_iter().find(|set| label(set) == Record::label(name, record_type)))
}

/// Does the same to each set, in as few calls as the limits allow.
pub async fn change(
    aws: &Aws,
    zone: &str,
    action: ChangeAction,
    mut sets: Vec<ResourceRecordSet>,
) -> Result<(), Fault> {
    while !sets.is_empty() {
        let (mut values, mut characters) = (0, 0);
        let fits = |set: &&ResourceRecordSet| {
            values += set.resource_records().len().max(1);
            characters += set.resource_records().iter().map(|record| record.value.len()).sum::<usize>();
            values <= MAX_BATCH.0 && characters <= MAX_BATCH.1
        };
        let count = sets.iter().take_while(fits).count().max(1);
        let change = |set| Change::builder().action(action.clone()).resource_record_set(set).build();
        let changes = sets.drain(..count).map(change).collect::<Result<_, _>>().map_err(invalid)?;
        let batch = ChangeBatch::builder().set_changes(Some(changes)).build().map_err(invalid)?;
        aws.call(aws.route53().change_resource_record_sets().hosted_zone_id(zone).change_batch(batch).send()).await?;
    }
    Ok(())
}
