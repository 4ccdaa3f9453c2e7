use aws_sdk_ec2::types::{LaunchTemplateVersion, ResourceType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::nodes_launch::LaunchTemplate;
use eksctl_stack::queries::nodes::{ExistingTemplate, TemplateFacts};
use futures::future::try_join;

use super::{filter, launch_template_data as data, tags};
use crate::Aws;
use crate::reading::{IfFound, each, required, text};

const DEFAULT_VERSION: &str = "$Default";

pub struct LaunchTemplates(pub Aws);

async fn version(aws: &Aws, id: &str, version: &str) -> Result<Option<LaunchTemplateVersion>, Fault> {
    let request = aws.ec2().describe_launch_template_versions().launch_template_id(id).versions(version);
    Ok(aws.call(request.send()).await?.launch_template_versions.unwrap_or_default().pop())
}

impl LaunchTemplates {
    async fn read_one(&self, target: &Target<LaunchTemplate>) -> Result<Option<Live<LaunchTemplate>>, Fault> {
        let (aws, id) = (&self.0, &target.id);
        let described = aws.call(aws.ec2().describe_launch_templates().launch_template_ids(id).send());
        let (described, version) = try_join(described, version(aws, id, DEFAULT_VERSION)).await?;
        let Some((template, version)) = described.launch_templates().first().zip(version) else { return Ok(None) };
        let spec = LaunchTemplate {
            name: text(template.launch_template_name()),
            image_source: version.version_description.filter(|description| !description.is_empty()),
            tags: tags::read(template.tags()),
            ..data::read(required(version.launch_template_data, "launch template data")?)?
        };
        Ok(Some(Live::new(id, spec).output(LaunchTemplate::VERSION, version.version_number.map(|n| n.to_string()))))
    }
}

impl Driver for LaunchTemplates {
    type Kind = LaunchTemplate;

    async fn read(&self, targets: &[Target<LaunchTemplate>]) -> Result<Vec<Live<LaunchTemplate>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, template: &LaunchTemplate, search: &Search) -> Result<Vec<String>, Fault> {
        let filters = match search.whole_stack {
            true => tags::filters(search),
            false => Some(vec![filter("launch-template-name", [&template.name])]),
        };
        let pages = self.0.ec2().describe_launch_templates().set_filters(filters).into_paginator().items().send();
        Ok(self.0.call(pages.try_collect()).await?.into_iter().filter_map(|found| found.launch_template_id).collect())
    }

    async fn create(&self, template: &LaunchTemplate, token: &str) -> Result<String, Fault> {
        let request = self
            .0
            .ec2()
            .create_launch_template()
            .client_token(token)
            .launch_template_name(&template.name)
            .set_version_description(template.image_source.clone())
            .launch_template_data(data::request(template))
            .tag_specifications(tags::on_create(ResourceType::LaunchTemplate, &template.tags));
        let answer = self.0.call(request.send()).await?;
        required(answer.launch_template.and_then(|template| template.launch_template_id), "launch template id")
    }

    async fn update(&self, update: &Update<LaunchTemplate>) -> Result<(), Fault> {
        let (Update { id, want, live, pace, .. }, aws) = (update, &self.0);
        tags::update(aws, id, &live.tags, &want.tags).await?;
        if !update.changed(LaunchTemplate::DATA) {
            return Ok(());
        }
        // With no source version, the new one holds only what is sent.
        let request = aws.ec2().create_launch_template_version().launch_template_id(id);
        let request = request.set_version_description(want.image_source.clone());
        let made = aws.call(request.launch_template_data(data::request(want)).send()).await?.launch_template_version;
        let number = required(made.and_then(|version| version.version_number), "version number")?;
        let request = aws.ec2().modify_launch_template().launch_template_id(id).default_version(number.to_string());
        pace.retry(|| aws.call(request.clone().send())).await.map(drop)
    }

    async fn delete(&self, target: &Target<LaunchTemplate>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.ec2().delete_launch_template().launch_template_id(&target.id).send()).await.map(drop)
    }
}

pub async fn existing(aws: Aws, query: ExistingTemplate) -> Result<Option<TemplateFacts>, Fault> {
    let found = match version(&aws, &query.id, query.version.as_deref().unwrap_or(DEFAULT_VERSION)).await {
        Err(fault) if fault.is("InvalidLaunchTemplateId.Malformed") => None,
        result => result.if_found()?.flatten(),
    };
    Ok(found.and_then(|version| {
        let data = version.launch_template_data?;
        Some(TemplateFacts {
            version: version.version_number?.to_string(),
            has_image: data.image_id.is_some(),
            instance_type: data.instance_type.map(|name| name.to_string()),
            has_instance_profile: data.iam_instance_profile.is_some(),
        })
    }))
}
