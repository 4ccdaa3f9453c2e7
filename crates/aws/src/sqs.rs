//! SQS.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use aws_sdk_sqs::types::QueueAttributeName as Name;
use eksctl_engine::{Deletion, Driver, Fault, Live, Registry, Search, Tags, Target, Update};
use eksctl_stack::Lookups;
use eksctl_stack::kinds::sqs::Queue;
use futures::future::try_join;
use serde_json::json;

use crate::changes::MapChanges;
use crate::reading::{IfFound, each, json_text, required};
use crate::{Aws, tagged};

type Attributes = HashMap<Name, String>;

/// How long a deleted queue can still be read, with no sign that it is going.
const LINGERS: Duration = Duration::from_secs(60);

const COUNTS: [Name; 3] = [
    Name::ApproximateNumberOfMessages,
    Name::ApproximateNumberOfMessagesNotVisible,
    Name::ApproximateNumberOfMessagesDelayed,
];

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, _: &mut Lookups) {
    kinds.add(Queues(aws.clone()));
}

struct Queues(Aws);

/// Each attribute with the fields that it follows from. Empty text removes one.
fn attributes(queue: &Queue) -> Vec<(&'static [&'static str], Name, String)> {
    const ENCRYPTION: &[&str] = &["managedEncryption", "keyArn"];
    let redrive = |arn| json!({"deadLetterTargetArn": arn, "maxReceiveCount": queue.max_receives}).to_string();
    let policy = Some(&queue.policy).filter(|policy| !policy.is_null());
    let mut all: Vec<(&[&str], _, _)> = vec![
        (&["visibilityTimeoutSeconds"], Name::VisibilityTimeout, queue.visibility_timeout_seconds.to_string()),
        (&["retentionSeconds"], Name::MessageRetentionPeriod, queue.retention_seconds.to_string()),
        (&["delaySeconds"], Name::DelaySeconds, queue.delay_seconds.to_string()),
        (&["receiveWaitSeconds"], Name::ReceiveMessageWaitTimeSeconds, queue.receive_wait_seconds.to_string()),
        (ENCRYPTION, Name::SqsManagedSseEnabled, queue.managed_encryption.to_string()),
        (ENCRYPTION, Name::KmsMasterKeyId, queue.key_arn.clone().unwrap_or_default()),
        (
            &["deadLetterArn", "maxReceives"],
            Name::RedrivePolicy,
            queue.dead_letter_arn.as_ref().map_or_else(String::new, redrive),
        ),
        (&["policy"], Name::Policy, policy.map_or_else(String::new, ToString::to_string)),
    ];
    if let Some(seconds) = queue.data_key_reuse_seconds.filter(|_| queue.key_arn.is_some()) {
        all.push((&["dataKeyReuseSeconds"], Name::KmsDataKeyReusePeriodSeconds, seconds.to_string()));
    }
    // A standard queue refuses these, even when they are false.
    if queue.name.ends_with(Queue::FIFO_SUFFIX) {
        let by_content = queue.content_based_deduplication.to_string();
        all.push((&[], Name::FifoQueue, true.to_string()));
        all.push((&["contentBasedDeduplication"], Name::ContentBasedDeduplication, by_content));
    }
    all
}

impl Queues {
    async fn attributes(&self, url: &str) -> Result<Attributes, Fault> {
        let request = self.0.sqs().get_queue_attributes().queue_url(url).attribute_names(Name::All);
        required(self.0.call(request.send()).await?.attributes, "queue attributes")
    }

    async fn tags(&self, url: String) -> Result<Tags, Fault> {
        Ok(self
            .0
            .call(self.0.sqs().list_queue_tags().queue_url(url).send())
            .await?
            .tags
            .into_iter()
            .flatten()
            .collect())
    }

    async fn read_one(&self, Target { id, .. }: &Target<Queue>) -> Result<Option<Live<Queue>>, Fault> {
        let (attributes, tags) = try_join(self.attributes(id), self.tags(id.clone())).await?;
        let get = |name: Name| attributes.get(&name).map(String::as_str).filter(|value| !value.is_empty());
        let number = |name| get(name).and_then(|value| value.parse().ok());
        let arn = required(get(Name::QueueArn), "queue ARN")?;
        let name = arn.rsplit(':').next().unwrap_or_default();
        let redrive = json_text(get(Name::RedrivePolicy));
        let spec = Queue {
            name: name.to_owned(),
            content_based_deduplication: get(Name::ContentBasedDeduplication) == Some("true"),
            visibility_timeout_seconds: number(Name::VisibilityTimeout).unwrap_or_default(),
            retention_seconds: number(Name::MessageRetentionPeriod).unwrap_or_default(),
            delay_seconds: number(Name::DelaySeconds).unwrap_or_default(),
            receive_wait_seconds: number(Name::ReceiveMessageWaitTimeSeconds).unwrap_or_default(),
            managed_encryption: get(Name::SqsManagedSseEnabled) == Some("true"),
            key_arn: get(Name::KmsMasterKeyId).map(str::to_owned),
            data_key_reuse_seconds: number(Name::KmsDataKeyReusePeriodSeconds),
            dead_letter_arn: redrive["deadLetterTargetArn"].as_str().map(str::to_owned),
            // It is a number or a text, as it was sent.
            max_receives: redrive["maxReceiveCount"].to_string().trim_matches('"').parse().ok(),
            policy: json_text(get(Name::Policy)),
            disposable: false,
            tags,
        };
        let live = Live::new(id, spec).output(Queue::ARN, Some(arn)).output(Queue::QUEUE_NAME, Some(name));
        Ok(Some(live.incarnation(get(Name::CreatedTimestamp))))
    }
}

impl Driver for Queues {
    type Kind = Queue;

    async fn read(&self, targets: &[Target<Queue>]) -> Result<Vec<Live<Queue>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, queue: &Queue, search: &Search) -> Result<Vec<String>, Fault> {
        let (aws, sqs) = (&self.0, self.0.sqs());
        if search.whole_stack {
            // Without a page size SQS gives the first thousand and no token.
            let urls = aws.call(sqs.list_queues().max_results(1000).into_paginator().items().send().try_collect());
            return tagged::matching(urls.await?, search, |url| self.tags(url)).await;
        }
        let found = aws.call(sqs.get_queue_url().queue_name(&queue.name).send()).await.if_found()?;
        Ok(found.and_then(|found| found.queue_url).into_iter().collect())
    }

    async fn create(&self, queue: &Queue, _token: &str) -> Result<String, Fault> {
        let given = attributes(queue).into_iter().filter(|(.., value)| !value.is_empty());
        let request = (self.0.sqs().create_queue().queue_name(&queue.name))
            .set_attributes(Some(given.map(|(_, name, value)| (name, value)).collect()))
            .set_tags(Some(queue.tags.clone().into_iter().collect()));
        required(self.0.call(request.send()).await?.queue_url, "queue URL")
    }

    async fn update(&self, update: &Update<Queue>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, sqs) = (update, &self.0, self.0.sqs());
        let changed = attributes(want).into_iter().filter(|(fields, ..)| update.changed(fields));
        let changed: Attributes = changed.map(|(_, name, value)| (name, value)).collect();
        if !changed.is_empty() {
            aws.call(sqs.set_queue_attributes().queue_url(id).set_attributes(Some(changed)).send()).await?;
        }
        let MapChanges { set, remove } = MapChanges::between(&live.tags, &want.tags);
        if !remove.is_empty() {
            aws.call(sqs.untag_queue().queue_url(id).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(sqs.tag_queue().queue_url(id).set_tags(Some(set.into_iter().collect())).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, Target { id, .. }: &Target<Queue>, deletion: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.sqs().delete_queue().queue_url(id).send()).await?;
        let asked = Instant::now();
        let is_over = || async {
            Ok((self.attributes(id).await.if_found()?.is_none() || asked.elapsed() > LINGERS).then_some(()))
        };
        deletion.pace.until(is_over).await
    }

    async fn holds_data(&self, target: &Target<Queue>) -> Result<bool, Fault> {
        if target.spec.disposable {
            return Ok(false);
        }
        let attributes = self.attributes(&target.id).await.if_found()?.unwrap_or_default();
        Ok(COUNTS.iter().filter_map(|name| attributes.get(name)).any(|count| count != "0"))
    }
}
