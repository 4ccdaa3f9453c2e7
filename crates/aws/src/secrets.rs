//! Secrets Manager. Values exist only in here and in the calls that need them.

use aws_sdk_secretsmanager::operation::describe_secret::DescribeSecretOutput;
use aws_sdk_secretsmanager::types::{Filter, FilterNameStringType, Tag};
use eksctl_engine::{Class, Deletion, Driver, Fault, Live, Registry, Search, Status, Tags, Target, Update};
use eksctl_stack::Lookups;
use eksctl_stack::kinds::secret::{Secret, Source};
use eksctl_stack::queries::stores::VariableLength;
use secrecy::{ExposeSecret, SecretString};

use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::{IfFound, each, required, text};

const CURRENT: &str = "AWSCURRENT";
const DEFAULT_KEY: &str = "alias/aws/secretsmanager";

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, lookups: &mut Lookups) {
    kinds.add(Secrets(aws.clone()));
    lookups.add(aws, |_, VariableLength(name)| async move { Ok(variable(&name).map(|v| v.expose_secret().len())) });
}

/// For a call that carried `value`, which AWS may quote when it refuses.
pub(crate) fn without(value: Option<&SecretString>, fault: Fault) -> Fault {
    let message = value.map(|value| fault.message.replace(value.expose_secret(), "(the secret value)"));
    Fault { message: message.unwrap_or(fault.message), ..fault }
}

/// The text of one version of a secret, or of its current one. `None` if it is binary.
pub(crate) async fn value(aws: &Aws, arn: &str, version: Option<&str>) -> Result<Option<SecretString>, Fault> {
    let request = aws.secrets().get_secret_value().secret_id(arn).set_version_id(version.map(str::to_owned));
    Ok(aws.call(request.send()).await?.secret_string.map(SecretString::from))
}

pub(crate) fn current_version(secret: &DescribeSecretOutput) -> Option<&String> {
    let mut versions = secret.version_ids_to_stages().into_iter().flatten();
    versions.find(|(_, stages)| stages.iter().any(|stage| stage == CURRENT)).map(|(id, _)| id)
}

fn variable(name: &str) -> Option<SecretString> {
    std::env::var(name).ok().map(SecretString::from)
}

fn tag_list(tags: &Tags) -> Option<Vec<Tag>> {
    Some(tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect())
}

struct Secrets(Aws);

impl Secrets {
    async fn describe(&self, id: &str) -> Result<DescribeSecretOutput, Fault> {
        self.0.call(self.0.secrets().describe_secret().secret_id(id).send()).await
    }

    async fn read_one(&self, Target { id, spec, deleting }: &Target<Secret>) -> Result<Option<Live<Secret>>, Fault> {
        let secret = self.describe(id).await?;
        let version = current_version(&secret);
        let active = secret.deleted_date.is_none();
        let value = match (version, &spec.source) {
            (None, _) => "empty".to_owned(),
            (Some(_), Some(source @ Source::Environment(name))) if active && !deleting => {
                if self.has_value_of(id, name).await? { source.state() } else { "another".to_owned() }
            }
            (Some(_), _) => Secret::SET.to_owned(),
        };
        let spec = Secret {
            name: text(secret.name()),
            description: text(secret.description()),
            key_arn: secret.kms_key_id.clone().filter(|key| !key.is_empty() && !key.ends_with(DEFAULT_KEY)),
            active,
            value: Some(value),
            tags: secret.tags().iter().map(|tag| (text(tag.key()), text(tag.value()))).collect(),
            ..Secret::default()
        };
        let live = Live::new(id, spec).status(if active { Status::Ready } else { Status::Restorable });
        Ok(Some(live.output(Secret::NAME_IN_AWS, secret.name()).output(Secret::VERSION, version)))
    }

    async fn has_value_of(&self, id: &str, name: &str) -> Result<bool, Fault> {
        let Some(wanted) = variable(name) else { return Ok(false) };
        match value(&self.0, id, None).await.if_found() {
            Ok(live) => Ok(live.flatten().is_some_and(|live| live.expose_secret() == wanted.expose_secret())),
            Err(fault) if fault.is("AccessDeniedException") || fault.is("DecryptionFailure") => {
                Err(fault.class(Class::Unreachable))
            }
            Err(fault) => Err(fault),
        }
    }

    async fn new_value(&self, source: &Source) -> Result<SecretString, Fault> {
        match source {
            Source::Environment(name) => variable(name).ok_or_else(|| {
                Fault::refused(format!("the environment variable {name} is not set")).hint("export it and apply again")
            }),
            Source::Random { length, symbols } => {
                let request = self.0.secrets().get_random_password().password_length((*length).into());
                let answer = self.0.call(request.exclude_punctuation(!symbols).send()).await?;
                required(answer.random_password, "password").map(SecretString::from)
            }
        }
    }
}

impl Driver for Secrets {
    type Kind = Secret;

    async fn read(&self, targets: &[Target<Secret>]) -> Result<Vec<Live<Secret>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    /// Listings lag by minutes, so one is used only when there is no name to ask for.
    async fn find(&self, secret: &Secret, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(self.describe(&secret.name).await.if_found()?.and_then(|found| found.arn).into_iter().collect());
        }
        let filter = Filter::builder().key(FilterNameStringType::TagValue).values(&search.stack).build();
        let pages = self.0.secrets().list_secrets().filters(filter).into_paginator().send();
        let listed = self.0.call(pages.try_collect()).await?.into_iter().flat_map(|page| page.secret_list).flatten();
        // The secret that RDS keeps for an instance inherits that instance's tags.
        Ok(listed.filter(|secret| secret.owning_service().is_none_or(str::is_empty)).filter_map(|s| s.arn).collect())
    }

    /// It is made empty, so that a repeat of the call carries no second value.
    async fn create(&self, secret: &Secret, _token: &str) -> Result<String, Fault> {
        let request = self.0.secrets().create_secret().name(&secret.name).description(&secret.description);
        let request = request.set_kms_key_id(secret.key_arn.clone()).set_tags(tag_list(&secret.tags));
        required(self.0.call(request.send()).await?.arn, "ARN")
    }

    async fn update(&self, update: &Update<Secret>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, secrets) = (update, &self.0, self.0.secrets());
        // What it holds can be judged only once it is back.
        if !live.active {
            return aws.call(secrets.restore_secret().secret_id(id).send()).await.map(drop);
        }
        if update.changed(&["description", "keyArn"]) {
            let key = update.changed(&["keyArn"]).then(|| want.key_arn.clone().unwrap_or_default());
            aws.call(secrets.update_secret().secret_id(id).description(&want.description).set_kms_key_id(key).send())
                .await?;
        }
        let MapChanges { set, remove } = MapChanges::between(&live.tags, &want.tags);
        if !remove.is_empty() {
            aws.call(secrets.untag_resource().secret_id(id).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(secrets.tag_resource().secret_id(id).set_tags(tag_list(&set)).send()).await?;
        }
        if let Some(source) = want.source.as_ref().filter(|_| update.changed(&["value"])) {
            let value = self.new_value(source).await?;
            let request = secrets.put_secret_value().secret_id(id).secret_string(value.expose_secret());
            aws.call(request.send()).await.map_err(|fault| without(Some(&value), fault))?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<Secret>, deletion: &Deletion) -> Result<(), Fault> {
        let request = self.0.secrets().delete_secret().secret_id(&target.id);
        let request = match deletion.keep_data {
            true => request.set_recovery_window_in_days(target.spec.recovery_days.map(Into::into)),
            false => request.force_delete_without_recovery(true),
        };
        self.0.call(request.send()).await.map(drop)
    }

    /// Its recovery window keeps the value.
    async fn holds_data(&self, _: &Target<Secret>) -> Result<bool, Fault> {
        Ok(false)
    }
}
