use std::collections::BTreeMap;

use aws_sdk_rds::types::{ApplyMethod, Parameter};
use eksctl_engine::{Deletion, Driver, Fault, Live, Output, Search, Target, Update};
use eksctl_stack::kinds::database::DatabaseParameters;
use futures::future::try_join;

use super::{retag, tag_list, tags_of};
use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::{each, required, text};

const ARN: Output<DatabaseParameters> = Output::new("arn");
const PER_CALL: usize = 20;

pub struct ParameterGroups(pub Aws);

impl ParameterGroups {
    async fn list(&self, id: &str, source: Option<&str>) -> Result<Vec<Parameter>, Fault> {
        let request = self.0.rds().describe_db_parameters().db_parameter_group_name(id);
        self.0.call(request.set_source(source.map(str::to_owned)).into_paginator().items().send().try_collect()).await
    }

    /// One that is set to its default does not count as the user's, and is only in the long listing.
    async fn values(&self, target: &Target<DatabaseParameters>) -> Result<BTreeMap<String, String>, Fault> {
        let pair = |parameter: Parameter| parameter.parameter_name.zip(parameter.parameter_value);
        let mut values: BTreeMap<_, _> =
            self.list(&target.id, Some("user")).await?.into_iter().filter_map(pair).collect();
        let wanted = &target.spec.parameters;
        if wanted.keys().any(|name| !values.contains_key(name)) {
            let all = self.list(&target.id, None).await?.into_iter().filter_map(pair);
            values.extend(all.filter(|(name, _)| wanted.contains_key(name)));
        }
        Ok(values)
    }

    async fn read_one(&self, target: &Target<DatabaseParameters>) -> Result<Option<Live<DatabaseParameters>>, Fault> {
        let request = self.0.rds().describe_db_parameter_groups().db_parameter_group_name(&target.id);
        let (answer, parameters) = try_join(self.0.call(request.send()), self.values(target)).await?;
        let Some(group) = answer.db_parameter_groups().first() else { return Ok(None) };
        let arn = required(group.db_parameter_group_arn(), "ARN")?;
        let (family, tags) = (text(group.db_parameter_group_family()), tags_of(&self.0, arn).await?);
        let spec = DatabaseParameters { name: target.id.clone(), family, parameters, tags };
        Ok(Some(Live::new(&target.id, spec).output(ARN, Some(arn))))
    }

    async fn set(&self, id: &str, MapChanges { set, remove }: MapChanges) -> Result<(), Fault> {
        let (aws, rds, all) = (&self.0, self.0.rds(), self.list(id, None).await?);
        let parameter = |name: &str, value: Option<&String>| {
            let is_static = all.iter().any(|p| p.parameter_name() == Some(name) && p.apply_type() == Some("static"));
            let method = if is_static { ApplyMethod::PendingReboot } else { ApplyMethod::Immediate };
            Parameter::builder().parameter_name(name).set_parameter_value(value.cloned()).apply_method(method).build()
        };
        for some in remove.iter().map(|name| parameter(name, None)).collect::<Vec<_>>().chunks(PER_CALL) {
            let request = rds.reset_db_parameter_group().db_parameter_group_name(id).reset_all_parameters(false);
            aws.call(request.set_parameters(Some(some.to_vec())).send()).await?;
        }
        for some in set.iter().map(|(name, value)| parameter(name, Some(value))).collect::<Vec<_>>().chunks(PER_CALL) {
            let request = rds.modify_db_parameter_group().db_parameter_group_name(id);
            aws.call(request.set_parameters(Some(some.to_vec())).send()).await?;
        }
        Ok(())
    }
}

impl Driver for ParameterGroups {
    type Kind = DatabaseParameters;

    async fn read(&self, targets: &[Target<DatabaseParameters>]) -> Result<Vec<Live<DatabaseParameters>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, group: &DatabaseParameters, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![group.name.clone()]);
        }
        let pages = self.0.rds().describe_db_parameter_groups().into_paginator().items().send();
        let names = self.0.call(pages.try_collect()).await?.into_iter().filter_map(|g| g.db_parameter_group_name);
        Ok(names.filter(|name| !name.starts_with("default.")).collect())
    }

    async fn create(&self, group: &DatabaseParameters, _token: &str) -> Result<String, Fault> {
        let request = (self.0.rds().create_db_parameter_group().db_parameter_group_name(&group.name))
            .db_parameter_group_family(&group.family)
            .description("Made by eksctl-rs")
            .set_tags(tag_list(&group.tags));
        self.0.call(request.send()).await?;
        Ok(group.name.clone())
    }

    async fn update(&self, update: &Update<DatabaseParameters>) -> Result<(), Fault> {
        if update.changed(&["parameters"]) {
            self.set(&update.id, MapChanges::between(&update.live.parameters, &update.want.parameters)).await?;
        }
        retag(&self.0, update, ARN, |group| &group.tags).await
    }

    async fn delete(&self, target: &Target<DatabaseParameters>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.rds().delete_db_parameter_group().db_parameter_group_name(&target.id).send()).await.map(drop)
    }
}
