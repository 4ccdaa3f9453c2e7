use aws_sdk_route53::operation::get_hosted_zone::GetHostedZoneOutput;
use aws_sdk_route53::types::{
    ChangeAction, HostedZone, HostedZoneConfig, ResourceRecordSet, RrType, Tag, TagResourceType, Vpc,
};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, TAG_PREFIX, TOKEN_TAG, Tags, Target, Update};
use eksctl_stack::kinds::route53::{ExistingZone, Zone};
use eksctl_stack::queries::dns::ZonesOfDomain;
use futures::future::try_join;
use serde_json::json;

use super::{sets, spelling};
use crate::Aws;
use crate::changes::{MapChanges, only_in};
use crate::reading::{IfFound, each, required, text};

const TAGS_PER_CALL: usize = 10;

pub struct Zones(pub Aws);

pub struct ExistingZones(pub Aws);

fn summary(zone: &HostedZone) -> ExistingZone {
    let private = zone.config().is_some_and(|config| config.private_zone);
    ExistingZone { id: spelling::zone_id(&zone.id), domain: spelling::name(&zone.name), private }
}

/// The token of the call of ours that made it.
fn token(zone: &HostedZone) -> Option<&str> {
    zone.caller_reference.strip_prefix(TAG_PREFIX)
}

fn vpcs(zone: &Zone) -> Vec<Vpc> {
    let vpc = |(id, region): (&String, &serde_json::Value)| {
        Vpc::builder().vpc_id(id).set_vpc_region(region.as_str().map(Into::into)).build()
    };
    zone.vpcs.as_object().into_iter().flatten().map(vpc).collect()
}

async fn get(aws: &Aws, id: &str) -> Result<GetHostedZoneOutput, Fault> {
    aws.call(aws.route53().get_hosted_zone().id(id).send()).await
}

async fn with_outputs(aws: &Aws, live: Live<Zone>, found: &GetHostedZoneOutput) -> Result<Live<Zone>, Fault> {
    let servers = found.delegation_set().map(|set| set.name_servers()).unwrap_or_default();
    let arn = format!("arn:{}:route53:::hostedzone/{}", aws.account().await?.partition, live.id);
    let live = live
        .output(Zone::ARN, Some(arn))
        .output(Zone::DOMAIN, found.hosted_zone().map(|zone| spelling::name(&zone.name)))
        .output(Zone::NAME_SERVERS, Some(servers.join(",")));
    let each = Zone::EACH_NAME_SERVER.into_iter().zip(servers);
    Ok(each.fold(live, |live, (output, server)| live.output(output, Some(server))))
}

async fn named(aws: &Aws, domain: &str) -> Result<Vec<HostedZone>, Fault> {
    let (mut zones, mut request) = (Vec::new(), aws.route53().list_hosted_zones_by_name().dns_name(domain));
    loop {
        // The listing only starts at the name, and goes on to all that follow it.
        let page = aws.call(request.clone().send()).await?;
        zones.extend(page.hosted_zones.into_iter().filter(|zone| spelling::name(&zone.name) == domain));
        if !page.is_truncated || page.next_dns_name.is_none_or(|next| spelling::name(&next) != domain) {
            return Ok(zones);
        }
        request = request.set_hosted_zone_id(page.next_hosted_zone_id);
    }
}

pub async fn of_domain(aws: Aws, ZonesOfDomain(domain): ZonesOfDomain) -> Result<Vec<ExistingZone>, Fault> {
    Ok(named(&aws, &domain).await?.iter().map(summary).collect())
}

impl Zones {
    async fn read_one(&self, Target { id, .. }: &Target<Zone>) -> Result<Option<Live<Zone>>, Fault> {
        let request = self.0.route53().list_tags_for_resource().resource_type(TagResourceType::Hostedzone);
        let (found, tags) = try_join(get(&self.0, id), self.0.call(request.resource_id(id).send())).await?;
        let zone = required(found.hosted_zone(), "hosted zone")?;
        let tags = tags.resource_tag_set.iter().flat_map(|set| set.tags());
        let mut tags: Tags = tags.map(|tag| (text(tag.key()), text(tag.value()))).collect();
        // A zone cannot be tagged as it is made, so until then its caller reference says whose it is.
        if let Some(token) = token(zone) {
            tags.entry(TOKEN_TAG.to_owned()).or_insert_with(|| token.to_owned());
        }
        let region = |vpc: &Vpc| Some((text(vpc.vpc_id()), json!(vpc.vpc_region()?.as_str())));
        let vpcs = serde_json::Map::from_iter(found.vpcs().iter().filter_map(region)).into();
        let ExistingZone { domain, private, .. } = summary(zone);
        let live = Live::new(id, Zone { domain, private, vpcs, tags, ..Zone::default() });
        with_outputs(&self.0, live, &found).await.map(Some)
    }

    async fn retag(&self, Update { id, want, live, .. }: &Update<Zone>) -> Result<(), Fault> {
        let request =
            self.0.route53().change_tags_for_resource().resource_type(TagResourceType::Hostedzone).resource_id(id);
        let MapChanges { mut set, remove } = MapChanges::between(&live.tags, &want.tags);
        // A read shows this one whether it is there or not.
        set.extend(want.tags.get(TOKEN_TAG).map(|token| (TOKEN_TAG.to_owned(), token.clone())));
        for keys in remove.chunks(TAGS_PER_CALL) {
            self.0.call(request.clone().set_remove_tag_keys(Some(keys.to_vec())).send()).await?;
        }
        let set: Vec<_> = set.into_iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect();
        for tags in set.chunks(TAGS_PER_CALL) {
            self.0.call(request.clone().set_add_tags(Some(tags.to_vec())).send()).await?;
        }
        Ok(())
    }

    /// Every record but the two that the zone was born with.
    async fn contents(&self, Target { id, spec, .. }: &Target<Zone>) -> Result<Vec<ResourceRecordSet>, Fault> {
        let is_born_with = |set: &ResourceRecordSet| {
            matches!(set.r#type, RrType::Ns | RrType::Soa) && spelling::name(&set.name) == spec.domain
        };
        Ok(sets::all(&self.0, id).await?.into_iter().filter(|set| !is_born_with(set)).collect())
    }
}

impl Driver for Zones {
    type Kind = Zone;

    async fn read(&self, targets: &[Target<Zone>]) -> Result<Vec<Live<Zone>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, zone: &Zone, search: &Search) -> Result<Vec<String>, Fault> {
        let zones = match search.whole_stack {
            true => {
                self.0.call(self.0.route53().list_hosted_zones().into_paginator().items().send().try_collect()).await?
            }
            false => named(&self.0, &zone.domain).await?,
        };
        Ok(zones.iter().filter(|zone| token(zone).is_some()).map(|zone| spelling::zone_id(&zone.id)).collect())
    }

    async fn create(&self, zone: &Zone, token: &str) -> Result<String, Fault> {
        let request = (self.0.route53().create_hosted_zone().name(&zone.domain))
            .caller_reference(format!("{TAG_PREFIX}{token}"))
            .hosted_zone_config(HostedZoneConfig::builder().private_zone(zone.private).build())
            .set_vpc(vpcs(zone).pop());
        Ok(spelling::zone_id(&required(self.0.call(request.send()).await?.hosted_zone, "hosted zone")?.id))
    }

    async fn update(&self, update: &Update<Zone>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, route53) = (update, &self.0, self.0.route53());
        if update.changed(&["tags"]) {
            self.retag(update).await?;
        }
        // In this order, since a private zone cannot be without a VPC.
        for vpc in only_in(&vpcs(want), &vpcs(live)) {
            aws.call(route53.associate_vpc_with_hosted_zone().hosted_zone_id(id).vpc(vpc).send()).await?;
        }
        for vpc in only_in(&vpcs(live), &vpcs(want)) {
            aws.call(route53.disassociate_vpc_from_hosted_zone().hosted_zone_id(id).vpc(vpc).send())
                .await
                .if_found()?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<Zone>, deletion: &Deletion) -> Result<(), Fault> {
        if deletion.may_empty() {
            // An alias must go before the record that it points at.
            let mut contents = self.contents(target).await?;
            contents.sort_by_key(|set| set.alias_target.is_none());
            sets::change(&self.0, &target.id, ChangeAction::Delete, contents).await?;
        }
        self.0.call(self.0.route53().delete_hosted_zone().id(&target.id).send()).await.map(drop)
    }

    async fn holds_data(&self, target: &Target<Zone>) -> Result<bool, Fault> {
        let contents = self.contents(target).await.if_found()?.unwrap_or_default();
        Ok(contents.iter().any(|set| !target.spec.own_records.contains(&sets::label(set))))
    }
}

impl ExistingZones {
    async fn read_one(&self, Target { id, .. }: &Target<ExistingZone>) -> Result<Option<Live<ExistingZone>>, Fault> {
        let found = get(&self.0, id).await?;
        let spec = summary(required(found.hosted_zone(), "hosted zone")?);
        Ok(Some(with_outputs(&self.0, Live::new(id, Zone::default()), &found).await?.with_spec(spec)))
    }
}

impl Driver for ExistingZones {
    type Kind = ExistingZone;

    async fn read(&self, targets: &[Target<ExistingZone>]) -> Result<Vec<Live<ExistingZone>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, zone: &ExistingZone, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![zone.id.clone()])
    }

    async fn create(&self, zone: &ExistingZone, _token: &str) -> Result<String, Fault> {
        Err(Fault::only_read(&zone.id))
    }

    async fn delete(&self, target: &Target<ExistingZone>, _: &Deletion) -> Result<(), Fault> {
        Err(Fault::only_read(&target.id))
    }
}
