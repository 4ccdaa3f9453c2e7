//! The queue that warns Karpenter of instances about to go, and the rules that fill it.

use eksctl_config::{Karpenter, KarpenterRelease};
use eksctl_engine::Input;
use serde_json::{Value, json};

use super::{address, publish};
use crate::build::Context;
use crate::build::data::{key_arn, resource_policy};
use crate::kinds::events::{EventRule, EventTarget};
use crate::kinds::sqs::Queue;
use crate::policy;

const EVENTS: &str = "events.amazonaws.com";
/// A Spot instance has two minutes, so an older warning is of no use.
const RETENTION_SECONDS: u32 = 300;

/// Each rule's name, the source and type of its events, and the first release that understands them.
const RULES: [(&str, &str, &str, KarpenterRelease); 5] = [
    ("health", "aws.health", "AWS Health Event", (0, 0)),
    ("spot-interruption", "aws.ec2", "EC2 Spot Instance Interruption Warning", (0, 0)),
    ("rebalance", "aws.ec2", "EC2 Instance Rebalance Recommendation", (0, 0)),
    ("state-change", "aws.ec2", "EC2 Instance State-change Notification", (0, 0)),
    ("capacity-reservation", "aws.ec2", "EC2 Capacity Reservation Instance Interruption Warning", (1, 10)),
];

/// What the controller's policy needs to know of the queue.
pub struct Inbox {
    pub arn: String,
    pub key_arn: Option<Input>,
}

pub fn build(cx: &mut Context, wish: &Karpenter, release: KarpenterRelease) -> Option<Inbox> {
    if wish.with_spot_interruption_queue != Some(true) {
        return None;
    }
    let (at, settings) = (address("interruptionQueue"), &wish.interruption_queue);
    let pinned = cx.snapshot.pinned::<Queue>(&at).map(|queue| queue.name);
    let name = settings
        .aws_name
        .clone()
        .or(pinned)
        .unwrap_or_else(|| cx.derived_name("interruptions/karpenter", Queue::MAX_NAME));
    let (arn, key_arn) = (cx.account.arn("sqs", &name), settings.key.as_deref().map(|key| key_arn(cx, key)));
    let rules = rules(cx, wish, release);
    let senders: Vec<_> =
        rules.iter().map(|(_, rule)| cx.account.arn("events", &format!("rule/{}", rule.name))).collect();
    let from_rules = json!({
        "Sid": "FromRules",
        "Effect": "Allow",
        "Principal": {"Service": EVENTS},
        "Action": "sqs:SendMessage",
        "Resource": arn,
        "Condition": {"ArnEquals": {"aws:SourceArn": senders}},
    });
    let spec = Queue {
        name,
        retention_seconds: RETENTION_SECONDS,
        managed_encryption: key_arn.is_none(),
        key_arn: key_arn.clone(),
        data_key_reuse_seconds: settings.data_key_reuse_seconds,
        policy: policy::document([from_rules, resource_policy::require_tls("sqs", &json!(arn))]),
        disposable: true,
        tags: cx.tags(&wish.tags),
        ..Queue::default()
    };
    let queue = cx.graph.add(at, spec);
    let mut rule_arns = Vec::new();
    for (part, spec) in rules {
        let rule = cx.graph.add(address("rules").child(part), spec);
        let target = EventTarget { rule: rule.id(), name: "queue".to_owned(), arn: queue.get(Queue::ARN) };
        cx.graph.add(rule.address().child("target"), target);
        rule_arns.push((part.into(), rule.get(EventRule::ARN)));
    }
    let outputs = [
        ("queueName", queue.get(Queue::QUEUE_NAME)),
        ("queueARN", queue.get(Queue::ARN)),
        ("queueURL", queue.id()),
        ("ruleARNs", Input::object(rule_arns)),
    ];
    publish(cx, outputs);
    Some(Inbox { arn, key_arn })
}

fn rules(cx: &Context, wish: &Karpenter, release: KarpenterRelease) -> Vec<(&'static str, EventRule)> {
    let rule = |(part, source, detail_type, _)| {
        let given = wish.interruption_queue.rule_name_prefix.as_ref().map(|prefix| format!("{prefix}-{part}"));
        let pinned = || cx.snapshot.pinned::<EventRule>(&address("rules").child(part)).map(|rule| rule.name);
        let derived = || cx.derived_name(&format!("karpenter-{part}"), EventRule::MAX_NAME);
        let spec = EventRule {
            name: given.or_else(pinned).unwrap_or_else(derived),
            description: format!("Warns Karpenter in the EKS cluster {}", cx.name()),
            pattern: json!({"source": [source], "detail-type": [detail_type]}),
            enabled: true,
            tags: cx.tags(&wish.tags),
        };
        (part, spec)
    };
    RULES.into_iter().filter(|(.., since)| *since <= release).map(rule).collect()
}

/// What the policy of one of `keys` needs if it encrypts the queue. Without it, events are dropped in silence.
pub fn key_statement(cx: &Context, key: &str) -> Option<Value> {
    let used = cx.config.karpenter.as_ref()?.interruption_queue.key.as_ref()?;
    (key_arn(cx, used) == key_arn(cx, key)).then(|| {
        json!({
            "Sid": "KarpenterEvents",
            "Effect": "Allow",
            "Principal": {"Service": EVENTS},
            "Action": ["kms:Decrypt", "kms:GenerateDataKey"],
            "Resource": "*",
            "Condition": {"StringEquals": {"aws:SourceAccount": cx.account.id}},
        })
    })
}
