use std::collections::BTreeSet;

use aws_sdk_eks::types::{AccessScope, AccessScopeType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::access::AccessPolicy;
use eksctl_stack::queries::identity::PolicyHolders;
use futures::future::try_join_all;

use crate::Aws;
use crate::changes::non_empty;
use crate::reading::{IfFound, join_id, split_id};

pub struct AccessPolicies(pub Aws);

impl AccessPolicies {
    /// `entry` is an entry's id.
    async fn on_entry(&self, entry: &str) -> Result<Vec<Live<AccessPolicy>>, Fault> {
        let [cluster, principal] = split_id(entry);
        let request = self.0.eks().list_associated_access_policies().cluster_name(cluster).principal_arn(principal);
        let policies = self.0.call(request.into_paginator().items().send().try_collect()).await.if_found()?;
        let lives = policies.into_iter().flatten().filter_map(|policy| {
            let namespaces = policy.access_scope.and_then(|scope| scope.namespaces).unwrap_or_default();
            let spec = AccessPolicy { entry: entry.to_owned(), policy_arn: policy.policy_arn?, namespaces };
            Some(Live::new(id_of(&spec), spec))
        });
        Ok(lives.collect())
    }

    /// Associating a policy again changes its scope.
    async fn associate(&self, policy: &AccessPolicy) -> Result<(), Fault> {
        let [cluster, principal] = split_id(&policy.entry);
        let reach = if policy.namespaces.is_empty() { AccessScopeType::Cluster } else { AccessScopeType::Namespace };
        let scope = AccessScope::builder().r#type(reach).set_namespaces(non_empty(policy.namespaces.clone())).build();
        let request = self.0.eks().associate_access_policy().cluster_name(cluster).principal_arn(principal);
        self.0.call(request.policy_arn(&policy.policy_arn).access_scope(scope).send()).await.map(drop)
    }
}

fn id_of(policy: &AccessPolicy) -> String {
    join_id([&policy.policy_arn, &policy.entry])
}

impl Driver for AccessPolicies {
    type Kind = AccessPolicy;
    const BATCH: usize = 1000;

    async fn read(&self, targets: &[Target<AccessPolicy>]) -> Result<Vec<Live<AccessPolicy>>, Fault> {
        let entries: BTreeSet<_> = targets.iter().map(|target| split_id::<2>(&target.id)[1]).collect();
        let listings: Vec<_> = entries.into_iter().map(|entry| self.on_entry(entry)).collect();
        Ok(try_join_all(listings).await?.into_iter().flatten().collect())
    }

    async fn find(&self, policy: &AccessPolicy, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![id_of(policy)])
    }

    async fn create(&self, policy: &AccessPolicy, _token: &str) -> Result<String, Fault> {
        self.associate(policy).await.map(|()| id_of(policy))
    }

    async fn update(&self, update: &Update<AccessPolicy>) -> Result<(), Fault> {
        self.associate(&update.want).await
    }

    async fn delete(&self, target: &Target<AccessPolicy>, _: &Deletion) -> Result<(), Fault> {
        let [policy_arn, cluster, principal] = split_id(&target.id);
        let request = self.0.eks().disassociate_access_policy().cluster_name(cluster).principal_arn(principal);
        self.0.call(request.policy_arn(policy_arn).send()).await.map(drop)
    }
}

pub async fn holders(aws: Aws, PolicyHolders { cluster, policy_arn }: PolicyHolders) -> Result<Vec<String>, Fault> {
    let request = aws.eks().list_access_entries().cluster_name(&cluster).associated_policy_arn(&policy_arn);
    let principals = aws.call(request.into_paginator().items().send().try_collect()).await?;
    let (policies, entries) = (AccessPolicies(aws), principals.iter().map(|arn| join_id([&cluster, arn])));
    let entries: Vec<_> = entries.collect();
    let listings = try_join_all(entries.iter().map(|entry| policies.on_entry(entry)).collect::<Vec<_>>()).await?;
    let holds = |live: &Live<AccessPolicy>| live.spec.policy_arn == policy_arn && live.spec.namespaces.is_empty();
    Ok(principals.into_iter().zip(listings).filter(|(_, own)| own.iter().any(holds)).map(|(arn, _)| arn).collect())
}
