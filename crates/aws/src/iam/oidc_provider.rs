use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::iam::OidcProvider;
use eksctl_stack::queries::principals::ProviderAudiences;

use super::{read_tags, tag_list};
use crate::Aws;
use crate::changes::{MapChanges, only_in};
use crate::reading::{IfFound, each, required};

pub struct OidcProviders(pub Aws);

/// The issuer that a provider's ARN ends with.
fn url_of(arn: &str) -> String {
    format!("https://{}", arn.split_once(":oidc-provider/").map_or(arn, |(_, issuer)| issuer))
}

impl OidcProviders {
    async fn read_one(&self, Target { id, .. }: &Target<OidcProvider>) -> Result<Option<Live<OidcProvider>>, Fault> {
        let request = self.0.iam().get_open_id_connect_provider().open_id_connect_provider_arn(id);
        let answer = self.0.call(request.send()).await?;
        let spec = OidcProvider {
            url: url_of(id),
            audiences: answer.client_id_list().to_vec(),
            tags: read_tags(answer.tags()),
        };
        Ok(Some(Live::new(id, spec).incarnation(answer.create_date.map(|date| date.secs()))))
    }
}

impl Driver for OidcProviders {
    type Kind = OidcProvider;

    async fn read(&self, targets: &[Target<OidcProvider>]) -> Result<Vec<Live<OidcProvider>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, provider: &OidcProvider, search: &Search) -> Result<Vec<String>, Fault> {
        let answer = self.0.call(self.0.iam().list_open_id_connect_providers().send()).await?;
        let arns = answer.open_id_connect_provider_list.into_iter().flatten().filter_map(|entry| entry.arn);
        Ok(arns.filter(|arn| search.whole_stack || url_of(arn) == provider.url).collect())
    }

    /// IAM finds the thumbprint by itself.
    async fn create(&self, provider: &OidcProvider, _token: &str) -> Result<String, Fault> {
        let request = self.0.iam().create_open_id_connect_provider().url(&provider.url);
        let request = request.set_client_id_list(Some(provider.audiences.clone())).set_tags(tag_list(&provider.tags)?);
        required(self.0.call(request.send()).await?.open_id_connect_provider_arn, "ARN")
    }

    async fn update(&self, Update { id, want, live, .. }: &Update<OidcProvider>) -> Result<(), Fault> {
        let (aws, iam) = (&self.0, self.0.iam());
        for audience in only_in(&want.audiences, &live.audiences) {
            let request = iam.add_client_id_to_open_id_connect_provider().open_id_connect_provider_arn(id);
            aws.call(request.client_id(audience).send()).await?;
        }
        for audience in only_in(&live.audiences, &want.audiences) {
            let request = iam.remove_client_id_from_open_id_connect_provider().open_id_connect_provider_arn(id);
            aws.call(request.client_id(audience).send()).await?;
        }
        let MapChanges { set, remove } = MapChanges::between(&live.tags, &want.tags);
        if !remove.is_empty() {
            let request = iam.untag_open_id_connect_provider().open_id_connect_provider_arn(id);
            aws.call(request.set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            let request = iam.tag_open_id_connect_provider().open_id_connect_provider_arn(id);
            aws.call(request.set_tags(tag_list(&set)?).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<OidcProvider>, _: &Deletion) -> Result<(), Fault> {
        let request = self.0.iam().delete_open_id_connect_provider().open_id_connect_provider_arn(&target.id);
        self.0.call(request.send()).await.map(drop)
    }
}

pub async fn audiences(aws: Aws, ProviderAudiences(arn): ProviderAudiences) -> Result<Option<Vec<String>>, Fault> {
    let request = aws.iam().get_open_id_connect_provider().open_id_connect_provider_arn(arn);
    Ok(aws.call(request.send()).await.if_found()?.map(|provider| provider.client_id_list.unwrap_or_default()))
}
