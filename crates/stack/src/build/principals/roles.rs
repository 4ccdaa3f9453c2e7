//! `iam.roles`, and the OIDC providers that they trust.

use std::collections::{BTreeMap, BTreeSet};

use eksctl_config::{OidcTrust, Role as Wish, Trust};
use eksctl_engine::{Address, Input, Tags};
use serde_json::{Value, json};

use super::{finding_the_cluster, role_wish};
use crate::build::role::{RoleWish, role};
use crate::build::{Built, Context, grants};
use crate::kinds::iam::{OidcProvider, Role};
use crate::policy;
use crate::queries::principals::ProviderAudiences;

/// The ARN of each issuer's provider.
type Providers<'a> = BTreeMap<&'a str, Input>;

pub fn build(cx: &mut Context) -> Built {
    let (roles, mut issuers) = (&cx.config.iam.roles, BTreeMap::<_, Vec<_>>::new());
    for (wish, trust) in roles.iter().filter_map(|wish| Some((wish, wish.trust.oidc.as_ref()?))) {
        issuers.entry(host(trust)).or_default().push((wish, audience(trust)));
    }
    let providers = cx.each(issuers, |cx, (host, users)| Ok((host, provider(cx, host, &users)?)))?;
    let providers = Providers::from_iter(providers);
    let built = cx.each(roles, |cx, wish| {
        let rights = RoleWish {
            trust: trust(cx, &wish.trust, &providers),
            managed: grants::policies(cx, &wish.grants, finding_the_cluster(cx, &wish.cluster)),
            ..role_wish(cx, format!("role-{}", wish.name), &wish.settings)
        };
        let built = role(cx, address(wish), rights)?;
        cx.graph.output(address(wish).child("arn").as_str(), built.handle.get(Role::ARN));
        Ok(())
    });
    built.map(drop)
}

pub fn address(wish: &Wish) -> Address {
    Address::from("iam.roles").child(&wish.name)
}

fn host(trust: &OidcTrust) -> &str {
    trust.issuer.trim_start_matches("https://")
}

fn audience(trust: &OidcTrust) -> &str {
    trust.audience.as_deref().unwrap_or("sts.amazonaws.com")
}

/// An account has one provider for each issuer. One that is there already is only referred to.
fn provider(cx: &mut Context, host: &str, users: &[(&Wish, &str)]) -> Built<Input> {
    let (at, arn) = (Address::from("iam.issuers").child(host), cx.account.iam_arn(&format!("oidc-provider/{host}")));
    if cx.snapshot.id(&at).is_none() {
        if let Some(accepted) = cx.ask(ProviderAudiences(arn.clone()))? {
            let Some((wish, audience)) = users.iter().find(|(_, own)| !accepted.iter().any(|other| other == own))
            else {
                return Ok(arn.into());
            };
            let message = format!("the account's provider for {host} does not accept the audience {audience}");
            let hint = format!("add it to the provider, or use one that it has: {}", accepted.join(", "));
            return Err(cx.reject(address(wish).child("trust.oidc.audience").as_str(), message, hint));
        }
        cx.graph.notice(&at, "it goes with this stack, even if other roles of the account come to trust it");
    }
    let audiences = BTreeSet::from_iter(users.iter().map(|(_, audience)| (*audience).to_owned())).into_iter().collect();
    let spec = OidcProvider { url: Input::from(format!("https://{host}")), audiences, tags: cx.tags(Tags::new()) };
    Ok(cx.graph.add(at, spec).id())
}

fn trust(cx: &Context, trust: &Trust, providers: &Providers) -> Value {
    let by_token = trust.oidc.as_ref().map(|oidc| {
        json!({
            "Effect": "Allow",
            "Principal": {"Federated": providers.get(host(oidc))},
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Condition": {
                "StringEquals": {format!("{}:aud", host(oidc)): audience(oidc)},
                "StringLike": {format!("{}:sub", host(oidc)): oidc.subjects},
            },
        })
    });
    let by_principal = (!trust.principals.is_empty()).then(|| {
        let principals: Vec<_> = trust.principals.iter().map(|principal| cx.text(principal)).collect();
        let mut statement = json!({"Effect": "Allow", "Principal": {"AWS": principals}, "Action": "sts:AssumeRole"});
        if let Some(id) = &trust.external_id {
            statement["Condition"] = json!({"StringEquals": {"sts:ExternalId": id}});
        }
        statement
    });
    policy::document(by_token.into_iter().chain(by_principal))
}
