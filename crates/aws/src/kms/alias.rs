use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::kms::Alias;

use super::key::describe;
use crate::Aws;
use crate::reading::each;

pub struct Aliases(pub Aws);

impl Aliases {
    async fn read_one(&self, Target { id, .. }: &Target<Alias>) -> Result<Option<Live<Alias>>, Fault> {
        Ok(Some(Live::new(id, Alias { name: id.clone(), key_id: describe(&self.0, id).await?.key_id })))
    }
}

impl Driver for Aliases {
    type Kind = Alias;

    async fn read(&self, targets: &[Target<Alias>]) -> Result<Vec<Live<Alias>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, alias: &Alias, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![alias.name.clone()])
    }

    async fn create(&self, Alias { name, key_id }: &Alias, _token: &str) -> Result<String, Fault> {
        self.0.call(self.0.kms().create_alias().alias_name(name).target_key_id(key_id).send()).await?;
        Ok(name.clone())
    }

    async fn update(&self, Update { id, want, .. }: &Update<Alias>) -> Result<(), Fault> {
        self.0.call(self.0.kms().update_alias().alias_name(id).target_key_id(&want.key_id).send()).await.map(drop)
    }

    async fn delete(&self, target: &Target<Alias>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.kms().delete_alias().alias_name(&target.id).send()).await.map(drop)
    }
}
