use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::iam::InlinePolicy;

use super::decode;
use crate::Aws;
use crate::reading::{each, join_id, split_id};

pub struct InlinePolicies(pub Aws);

impl InlinePolicies {
    async fn read_one(&self, target: &Target<InlinePolicy>) -> Result<Option<Live<InlinePolicy>>, Fault> {
        let [role, name] = split_id(&target.id);
        let answer = self.0.call(self.0.iam().get_role_policy().role_name(role).policy_name(name).send()).await?;
        let spec =
            InlinePolicy { role: role.to_owned(), name: name.to_owned(), document: decode(&answer.policy_document)? };
        Ok(Some(Live::new(&target.id, spec)))
    }

    async fn put(&self, InlinePolicy { role, name, document }: &InlinePolicy) -> Result<String, Fault> {
        let request = self.0.iam().put_role_policy().role_name(role).policy_name(name);
        self.0.call(request.policy_document(document.to_string()).send()).await?;
        Ok(join_id([role, name]))
    }
}

impl Driver for InlinePolicies {
    type Kind = InlinePolicy;

    async fn read(&self, targets: &[Target<InlinePolicy>]) -> Result<Vec<Live<InlinePolicy>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, policy: &InlinePolicy, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![join_id([&policy.role, &policy.name])])
    }

    async fn create(&self, policy: &InlinePolicy, _token: &str) -> Result<String, Fault> {
        self.put(policy).await
    }

    async fn update(&self, update: &Update<InlinePolicy>) -> Result<(), Fault> {
        self.put(&update.want).await.map(drop)
    }

    async fn delete(&self, target: &Target<InlinePolicy>, _: &Deletion) -> Result<(), Fault> {
        let [role, name] = split_id(&target.id);
        self.0.call(self.0.iam().delete_role_policy().role_name(role).policy_name(name).send()).await.map(drop)
    }
}
