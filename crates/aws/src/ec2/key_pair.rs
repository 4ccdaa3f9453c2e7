use aws_sdk_ec2::primitives::Blob;
use aws_sdk_ec2::types::{Filter, KeyPairInfo, ResourceType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::nodes_launch::KeyPair;
use eksctl_stack::queries::nodes::KeyPairExists;

use super::{FILTER_VALUES, filter, id_filter, tags};
use crate::Aws;
use crate::reading::text;

pub struct KeyPairs(pub Aws);

async fn describe(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<KeyPairInfo>, Fault> {
    Ok(aws.call(aws.ec2().describe_key_pairs().set_filters(filters).send()).await?.key_pairs.unwrap_or_default())
}

impl Driver for KeyPairs {
    type Kind = KeyPair;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<KeyPair>]) -> Result<Vec<Live<KeyPair>>, Fault> {
        let live = |pair: KeyPairInfo| {
            let spec = KeyPair { name: text(pair.key_name()), tags: tags::read(pair.tags()), ..KeyPair::default() };
            Live::new(spec.name.clone(), spec).incarnation(pair.key_pair_id()).output(KeyPair::EC2_ID, pair.key_pair_id)
        };
        Ok(describe(&self.0, Some(vec![id_filter("key-name", targets)])).await?.into_iter().map(live).collect())
    }

    async fn find(&self, pair: &KeyPair, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![pair.name.clone()]);
        }
        Ok(describe(&self.0, tags::filters(search)).await?.into_iter().filter_map(|pair| pair.key_name).collect())
    }

    async fn create(&self, pair: &KeyPair, _token: &str) -> Result<String, Fault> {
        let request = self.0.ec2().import_key_pair().key_name(&pair.name);
        let request = request.public_key_material(Blob::new(pair.public_key.as_bytes()));
        self.0.call(request.tag_specifications(tags::on_create(ResourceType::KeyPair, &pair.tags)).send()).await?;
        Ok(pair.name.clone())
    }

    async fn update(&self, update: &Update<KeyPair>) -> Result<(), Fault> {
        tags::update(&self.0, update.output(KeyPair::EC2_ID)?, &update.live.tags, &update.want.tags).await
    }

    async fn delete(&self, target: &Target<KeyPair>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.ec2().delete_key_pair().key_name(&target.id).send()).await.map(drop)
    }
}

pub async fn exists(aws: Aws, KeyPairExists(name): KeyPairExists) -> Result<bool, Fault> {
    let pairs = describe(&aws, Some(vec![filter("key-name", [&name])])).await?;
    Ok(pairs.iter().any(|pair| pair.key_name() == Some(&name)))
}
