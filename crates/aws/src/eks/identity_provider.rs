use aws_sdk_eks::types::{ConfigStatus, IdentityProviderConfig, OidcIdentityProviderConfigRequest};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::access::IdentityProvider;

use super::{read_map, send_map, update_tags};
use crate::Aws;
use crate::reading::{IfFound, each, invalid, join_id, required, split_id, text};

pub struct IdentityProviders(pub Aws);

fn named(name: &str) -> Result<IdentityProviderConfig, Fault> {
    IdentityProviderConfig::builder().r#type("oidc").name(name).build().map_err(invalid)
}

impl IdentityProviders {
    async fn read_one(&self, target: &Target<IdentityProvider>) -> Result<Option<Live<IdentityProvider>>, Fault> {
        let [cluster, name] = split_id(&target.id);
        let request = self.0.eks().describe_identity_provider_config().cluster_name(cluster);
        let answer = self.0.call(request.identity_provider_config(named(name)?).send()).await?;
        let oidc = required(answer.identity_provider_config.and_then(|config| config.oidc), "provider")?;
        let status = match oidc.status() {
            Some(ConfigStatus::Active) => Status::Ready,
            Some(ConfigStatus::Deleting) => Status::Deleting,
            other => Status::Pending(text(other.map(ConfigStatus::as_str))),
        };
        let spec = IdentityProvider {
            cluster: cluster.to_owned(),
            name: name.to_owned(),
            issuer_url: text(oidc.issuer_url()),
            client_id: text(oidc.client_id()),
            required_claims: read_map(oidc.required_claims()),
            tags: read_map(oidc.tags()),
            username_claim: oidc.username_claim,
            username_prefix: oidc.username_prefix,
            groups_claim: oidc.groups_claim,
            groups_prefix: oidc.groups_prefix,
        };
        let arn = oidc.identity_provider_config_arn;
        Ok(Some(Live::new(&target.id, spec).status(status).output(IdentityProvider::ARN, arn.clone()).incarnation(arn)))
    }
}

impl Driver for IdentityProviders {
    type Kind = IdentityProvider;

    async fn read(&self, targets: &[Target<IdentityProvider>]) -> Result<Vec<Live<IdentityProvider>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, provider: &IdentityProvider, search: &Search) -> Result<Vec<String>, Fault> {
        let cluster = if search.whole_stack { &search.stack } else { &provider.cluster };
        let pages = self.0.eks().list_identity_provider_configs().cluster_name(cluster).into_paginator().items().send();
        let configs = self.0.call(pages.try_collect()).await.if_found()?.unwrap_or_default();
        Ok(configs.iter().map(|config| join_id([cluster, config.name()])).collect())
    }

    async fn create(&self, provider: &IdentityProvider, token: &str) -> Result<String, Fault> {
        let oidc = OidcIdentityProviderConfigRequest::builder()
            .identity_provider_config_name(&provider.name)
            .issuer_url(&provider.issuer_url)
            .client_id(&provider.client_id)
            .set_username_claim(provider.username_claim.clone())
            .set_username_prefix(provider.username_prefix.clone())
            .set_groups_claim(provider.groups_claim.clone())
            .set_groups_prefix(provider.groups_prefix.clone())
            .set_required_claims(send_map(&provider.required_claims));
        let request = self.0.eks().associate_identity_provider_config().client_request_token(token);
        let request = request.cluster_name(&provider.cluster).oidc(oidc.build().map_err(invalid)?);
        self.0.call(request.set_tags(send_map(&provider.tags)).send()).await?;
        Ok(join_id([&provider.cluster, &provider.name]))
    }

    async fn update(&self, update: &Update<IdentityProvider>) -> Result<(), Fault> {
        update_tags(&self.0, update.output(IdentityProvider::ARN)?, &update.live.tags, &update.want.tags).await
    }

    async fn delete(&self, target: &Target<IdentityProvider>, _: &Deletion) -> Result<(), Fault> {
        let [cluster, name] = split_id(&target.id);
        let request = self.0.eks().disassociate_identity_provider_config().cluster_name(cluster);
        self.0.call(request.identity_provider_config(named(name)?).send()).await.map(drop)
    }
}
