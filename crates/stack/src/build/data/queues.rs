//! `queues`.

use eksctl_engine::{Address, Input};
use serde_json::{Value, json};

use super::{keys, resource_policy};
use crate::build::{Built, Context};
use crate::kinds::sqs::Queue;

const MAX_POLICY: usize = 8192;
const MAX_RECEIVES: u32 = 5;
const LONGEST_RETENTION: u32 = 14 * 24 * 60 * 60;

pub fn build(cx: &mut Context) -> Built {
    cx.each(&cx.config.queues, queue).map(drop)
}

fn queue(cx: &mut Context, queue: &eksctl_config::Queue) -> Built {
    let address = Address::from("queues").child(&queue.name);
    let suffix = if queue.fifo == Some(true) { Queue::FIFO_SUFFIX } else { "" };
    let pinned = cx.snapshot.pinned::<Queue>(&address).map(|pinned| pinned.name);
    let room = Queue::MAX_NAME - Queue::FIFO_SUFFIX.len() - eksctl_config::DeadLetter::SUFFIX.len();
    let name = queue.aws_name.clone().or(pinned).unwrap_or_else(|| cx.derived_name(&queue.name, room));
    let stem = name.trim_end_matches(Queue::FIFO_SUFFIX);

    let base = secured(cx, &address, queue, format!("{stem}{suffix}"), &queue.policy_statements)?;
    let mut spec = Queue {
        content_based_deduplication: queue.content_based_deduplication == Some(true),
        visibility_timeout_seconds: queue.visibility_timeout_seconds.unwrap_or(base.visibility_timeout_seconds),
        retention_seconds: queue.retention_seconds.unwrap_or(base.retention_seconds),
        delay_seconds: queue.delay_seconds.unwrap_or(base.delay_seconds),
        receive_wait_seconds: queue.receive_wait_seconds.unwrap_or(base.receive_wait_seconds),
        ..base
    };
    if let Some(dead_letter) = &queue.dead_letter {
        let name = format!("{stem}{}{suffix}", eksctl_config::DeadLetter::SUFFIX);
        let retention_seconds = dead_letter.retention_seconds.unwrap_or(LONGEST_RETENTION);
        let second = Queue { retention_seconds, ..secured(cx, &address, queue, name, &[])? };
        spec.dead_letter_arn = Some(cx.graph.add(address.child("deadLetter"), second).get(Queue::ARN));
        spec.max_receives = Some(dead_letter.max_receives.unwrap_or(MAX_RECEIVES));
    }
    cx.graph.add(address, spec);
    Ok(())
}

/// What a queue and its dead-letter queue have in common.
fn secured(
    cx: &mut Context,
    address: &Address,
    queue: &eksctl_config::Queue,
    name: String,
    written: &[Value],
) -> Built<Queue<Input>> {
    let own = json!(cx.account.arn("sqs", &name));
    let mut statements = resource_policy::statements(cx, written, &own);
    statements.extend((queue.require_tls != Some(false)).then(|| resource_policy::require_tls("sqs", &own)));
    let key_in_use = cx.snapshot.live::<Queue>(address).and_then(|live| live.key_arn);
    Ok(Queue {
        name,
        managed_encryption: queue.key.is_none(),
        key_arn: keys::of_item(cx, address, queue.key.as_deref(), key_in_use)?,
        policy: resource_policy::document(cx, address, statements, MAX_POLICY)?,
        tags: cx.tags(&queue.tags),
        ..Queue::default()
    })
}
