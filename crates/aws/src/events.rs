//! EventBridge, on the default bus.

use aws_sdk_eventbridge::operation::put_rule::builders::PutRuleFluentBuilder;
use aws_sdk_eventbridge::types::{self, RuleState, Tag};
use eksctl_engine::{Class, Deletion, Driver, Fault, Live, Registry, Search, Tags, Target, Update};
use eksctl_stack::Lookups;
use eksctl_stack::kinds::events::{EventRule, EventTarget};

use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::{IfFound, each, invalid, join_id, json_text, required, split_id, text};

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, _: &mut Lookups) {
    kinds.add(Rules(aws.clone())).add(Targets(aws.clone()));
}

fn tag_list(tags: &Tags) -> Result<Option<Vec<Tag>>, Fault> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build().map(Some).map_err(invalid)).collect()
}

/// A rule has five at most, so they fit one page.
async fn targets(aws: &Aws, rule: &str) -> Result<Vec<types::Target>, Fault> {
    Ok(aws.call(aws.events().list_targets_by_rule().rule(rule).send()).await?.targets.unwrap_or_default())
}

async fn remove_targets(aws: &Aws, rule: &str, names: Vec<String>) -> Result<(), Fault> {
    let answer = aws.call(aws.events().remove_targets().rule(rule).set_ids(Some(names)).send()).await?;
    let failure = answer.failed_entries().first().map(|entry| (entry.error_code(), entry.error_message()));
    entry_result("events:RemoveTargets", failure)
}

/// Calls on targets report their failures inside a successful answer.
fn entry_result(call: &str, failure: Option<(Option<&str>, Option<&str>)>) -> Result<(), Fault> {
    let Some((code, message)) = failure else { return Ok(()) };
    let passes = ["ConcurrentModification", "Internal", "Throttling"].iter().any(|start| text(code).starts_with(start));
    let class = if passes { Class::Passing(std::time::Duration::from_secs(120)) } else { Class::Refused };
    let fault = Fault::new(class, text(message)).hint("mend what AWS names, then run the command again");
    Err(Fault { call: Some(call.to_owned()), code: code.map(str::to_owned), ..fault })
}

struct Rules(Aws);

impl Rules {
    async fn read_one(&self, Target { id, .. }: &Target<EventRule>) -> Result<Option<Live<EventRule>>, Fault> {
        let (aws, events) = (&self.0, self.0.events());
        let rule = aws.call(events.describe_rule().name(id).send()).await?;
        let arn = required(rule.arn(), "ARN")?;
        let tags = aws.call(events.list_tags_for_resource().resource_arn(arn).send()).await?.tags;
        let spec = EventRule {
            name: id.clone(),
            description: text(rule.description()),
            pattern: json_text(rule.event_pattern()),
            enabled: rule.state() != Some(&RuleState::Disabled),
            tags: tags.into_iter().flatten().map(|tag| (tag.key, tag.value)).collect(),
        };
        // EventBridge tells nothing else by which a rule differs from a namesake.
        let token = spec.tags.get(eksctl_engine::TOKEN_TAG).cloned().unwrap_or_default();
        Ok(Some(Live::new(id, spec).output(EventRule::ARN, Some(arn)).incarnation(Some(token))))
    }

    /// It clears whatever it is not sent.
    fn put(&self, rule: &EventRule) -> PutRuleFluentBuilder {
        let request = self.0.events().put_rule().name(&rule.name).description(&rule.description);
        let state = if rule.enabled { RuleState::Enabled } else { RuleState::Disabled };
        request.event_pattern(rule.pattern.to_string()).state(state)
    }
}

impl Driver for Rules {
    type Kind = EventRule;

    async fn read(&self, targets: &[Target<EventRule>]) -> Result<Vec<Live<EventRule>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, rule: &EventRule, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![rule.name.clone()]);
        }
        // A listing has no tags, but it has the description, in which our rules name their cluster.
        let (mut names, mut token) = (Vec::new(), None);
        loop {
            let page = self.0.call(self.0.events().list_rules().set_next_token(token).send()).await?;
            let likely = page.rules().iter().filter(|rule| text(rule.description()).contains(&search.stack));
            names.extend(likely.map(|rule| text(rule.name())));
            token = page.next_token;
            if token.is_none() {
                return Ok(names);
            }
        }
    }

    /// `PutRule` would overwrite another's rule without a word.
    async fn create(&self, rule: &EventRule, _token: &str) -> Result<String, Fault> {
        if self.0.call(self.0.events().describe_rule().name(&rule.name).send()).await.if_found()?.is_some() {
            return Err(Fault::new(Class::Exists, format!("the rule {} exists already", rule.name)));
        }
        self.0.call(self.put(rule).set_tags(tag_list(&rule.tags)?).send()).await?;
        Ok(rule.name.clone())
    }

    async fn update(&self, update: &Update<EventRule>) -> Result<(), Fault> {
        let (aws, events, arn) = (&self.0, self.0.events(), update.output(EventRule::ARN)?);
        if update.changed(&["description", "pattern", "enabled"]) {
            aws.call(self.put(&update.want).send()).await?;
        }
        let MapChanges { set, remove } = MapChanges::between(&update.live.tags, &update.want.tags);
        if !remove.is_empty() {
            aws.call(events.untag_resource().resource_arn(arn).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(events.tag_resource().resource_arn(arn).set_tags(tag_list(&set)?).send()).await?;
        }
        Ok(())
    }

    /// Targets that others added to our rule go with it.
    async fn delete(&self, Target { id, .. }: &Target<EventRule>, _: &Deletion) -> Result<(), Fault> {
        let left: Vec<_> = targets(&self.0, id).await?.into_iter().map(|target| target.id).collect();
        if !left.is_empty() {
            remove_targets(&self.0, id, left).await?;
        }
        self.0.call(self.0.events().delete_rule().name(id).send()).await.map(drop)
    }
}

struct Targets(Aws);

impl Targets {
    async fn read_one(&self, Target { id, .. }: &Target<EventTarget>) -> Result<Option<Live<EventTarget>>, Fault> {
        let [rule, name] = split_id(id);
        let found = targets(&self.0, rule).await?.into_iter().find(|target| target.id == name);
        Ok(found.map(|target| Live::new(id, EventTarget { rule: rule.to_owned(), name: target.id, arn: target.arn })))
    }

    async fn put(&self, EventTarget { rule, name, arn }: &EventTarget) -> Result<String, Fault> {
        let target = types::Target::builder().id(name).arn(arn).build().map_err(invalid)?;
        let answer = self.0.call(self.0.events().put_targets().rule(rule).targets(target).send()).await?;
        let failure = answer.failed_entries().first().map(|entry| (entry.error_code(), entry.error_message()));
        entry_result("events:PutTargets", failure).map(|()| join_id([rule, name]))
    }
}

impl Driver for Targets {
    type Kind = EventTarget;

    async fn read(&self, targets: &[Target<EventTarget>]) -> Result<Vec<Live<EventTarget>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, target: &EventTarget, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![join_id([&target.rule, &target.name])])
    }

    async fn create(&self, target: &EventTarget, _token: &str) -> Result<String, Fault> {
        self.put(target).await
    }

    async fn update(&self, update: &Update<EventTarget>) -> Result<(), Fault> {
        self.put(&update.want).await.map(drop)
    }

    async fn delete(&self, target: &Target<EventTarget>, _: &Deletion) -> Result<(), Fault> {
        let [rule, name] = split_id(&target.id);
        remove_targets(&self.0, rule, vec![name.to_owned()]).await
    }
}
