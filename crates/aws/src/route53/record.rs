use std::collections::{BTreeMap, HashMap};

use aws_sdk_route53::types::{AliasTarget, ChangeAction, ResourceRecord, ResourceRecordSet, RrType};
use eksctl_engine::{Class, Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::route53::Record;
use futures::future::try_join_all;

use super::{sets, spelling};
use crate::Aws;
use crate::reading::{IfFound, invalid, join_id, split_id};

pub struct Records(pub Aws);

fn id_of(record: &Record) -> String {
    join_id([&record.zone_id, &record.record_type, &record.name])
}

fn record_of(zone_id: &str, set: &ResourceRecordSet) -> Record {
    let value = |record: &ResourceRecord| match set.r#type {
        RrType::Txt => spelling::unquoted(&record.value),
        _ => record.value.clone(),
    };
    Record {
        zone_id: zone_id.to_owned(),
        name: spelling::name(&set.name),
        record_type: set.r#type.as_str().to_owned(),
        ttl: set.ttl.and_then(|ttl| ttl.try_into().ok()).filter(|_| set.alias_target.is_none()),
        values: set.resource_records().iter().map(value).collect(),
        alias_target: set.alias_target().map(|alias| spelling::name(&alias.dns_name)),
        alias_zone_id: set.alias_target().map(|alias| alias.hosted_zone_id.clone()),
    }
}

fn set_of(record: &Record) -> Result<ResourceRecordSet, Fault> {
    let record_type = RrType::from(record.record_type.as_str());
    let value = |value: &String| {
        let value = if record_type == RrType::Txt { spelling::quoted(value) } else { value.clone() };
        ResourceRecord::builder().value(value).build()
    };
    let values = record.values.iter().map(value).collect::<Result<_, _>>().map_err(invalid)?;
    let alias = record.alias_target.as_ref().map(|target| {
        let alias = AliasTarget::builder().dns_name(target).set_hosted_zone_id(record.alias_zone_id.clone());
        alias.evaluate_target_health(false).build()
    });
    (ResourceRecordSet::builder().name(&record.name).r#type(record_type))
        .set_ttl(record.ttl.map(i64::from))
        .set_resource_records(crate::changes::non_empty(values))
        .set_alias_target(alias.transpose().map_err(invalid)?)
        .build()
        .map_err(invalid)
}

impl Records {
    async fn current(&self, id: &str) -> Result<Option<ResourceRecordSet>, Fault> {
        let [zone, record_type, name] = split_id(id);
        sets::one(&self.0, zone, name, record_type).await
    }

    async fn read_zone(&self, zone: &str, ids: Vec<&String>) -> Result<Vec<Live<Record>>, Fault> {
        let sets = match ids[..] {
            [only] => self.current(only).await.map(Vec::from_iter),
            _ => sets::all(&self.0, zone).await,
        };
        let records = sets.if_found()?.into_iter().flatten().map(|set| record_of(zone, &set));
        let mut records: HashMap<_, _> = records.map(|record| (id_of(&record), record)).collect();
        Ok(ids.into_iter().filter_map(|id| Some(Live::new(id, records.remove(id)?))).collect())
    }
}

impl Driver for Records {
    type Kind = Record;

    const BATCH: usize = 10_000;

    async fn read(&self, targets: &[Target<Record>]) -> Result<Vec<Live<Record>>, Fault> {
        let mut by_zone = BTreeMap::<_, Vec<_>>::new();
        for Target { id, .. } in targets {
            let [zone, _] = split_id(id);
            by_zone.entry(zone).or_default().push(id);
        }
        let reads: Vec<_> = by_zone.into_iter().map(|(zone, ids)| self.read_zone(zone, ids)).collect();
        Ok(try_join_all(reads).await?.into_iter().flatten().collect())
    }

    async fn find(&self, record: &Record, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![id_of(record)])
    }

    /// Not an upsert, which would overwrite somebody else's record.
    async fn create(&self, record: &Record, _token: &str) -> Result<String, Fault> {
        match sets::change(&self.0, &record.zone_id, ChangeAction::Create, vec![set_of(record)?]).await {
            Err(fault) if fault.message.contains("already exists") => Err(fault.class(Class::Exists)),
            result => result.map(|()| id_of(record)),
        }
    }

    async fn update(&self, Update { want, .. }: &Update<Record>) -> Result<(), Fault> {
        sets::change(&self.0, &want.zone_id, ChangeAction::Upsert, vec![set_of(want)?]).await
    }

    /// Route 53 wants every value repeated exactly as it has them.
    async fn delete(&self, Target { id, .. }: &Target<Record>, _: &Deletion) -> Result<(), Fault> {
        let [zone, _] = split_id(id);
        sets::change(&self.0, zone, ChangeAction::Delete, Vec::from_iter(self.current(id).await?)).await
    }
}
